/** Undoes the framing that would hide a secret from a search of the raw bytes. Each decoder holds no data between calls. */

export type Decoder = (bytes: Uint8Array, onPayload: (payload: Uint8Array) => void) => void

const LINE_FEED = 0x0a

/** HTTP's chunked transfer coding, whose size lines come between the pieces of a body. */
export function chunkedDecoder(): Decoder {
  let sizeLine = ''
  let remaining = 0
  return (bytes, onPayload) => {
    for (let at = 0; at < bytes.length;) {
      if (remaining > 0) {
        const payload = bytes.subarray(at, at + remaining)
        onPayload(payload)
        remaining -= payload.length
        at += payload.length
      } else if (bytes[at++] === LINE_FEED) {
        remaining = Math.max(0, Number.parseInt(sizeLine, 16) || 0)
        sizeLine = ''
      } else if (sizeLine.length < 32) sizeLine += String.fromCharCode(bytes[at - 1] as number)
    }
  }
}

const unmasked = Buffer.allocUnsafeSlow(16 * 1024)
const unmaskedWords = new Int32Array(unmasked.buffer)

/** Four bytes at a time. `position` is how far into its frame the data begins. */
function unmask(bytes: Uint8Array, mask: Uint8Array, position: number): Uint8Array {
  for (let at = 0; at < 4; at++) unmasked[at] = mask[(position + at) & 3]!
  const key = unmaskedWords[0]!
  unmasked.set(bytes)
  for (let at = 0, words = (bytes.length + 3) >> 2; at < words; at++) unmaskedWords[at]! ^= key
  return unmasked.subarray(0, bytes.length)
}

function headerLength(second: number): number {
  const size = second & 0x7f
  return 2 + (size === 126 ? 2 : size === 127 ? 8 : 0) + (second & 0x80 ? 4 : 0)
}

/** A WebSocket client's frames, each masked with a key of its own. */
export function webSocketDecoder(): Decoder {
  const header = Buffer.alloc(14)
  const mask = Buffer.alloc(4)
  let filled = 0
  let remaining = 0
  let position = 0
  return (bytes, onPayload) => {
    for (let at = 0; at < bytes.length;) {
      if (remaining > 0) {
        const length = Math.min(remaining, bytes.length - at, unmasked.length)
        onPayload(unmask(bytes.subarray(at, at + length), mask, position))
        position += length
        remaining -= length
        at += length
        continue
      }
      header[filled++] = bytes[at++]!
      const second = header[1]!
      if (filled < 2 || filled < headerLength(second)) continue
      const size = second & 0x7f
      remaining = size === 126 ? header.readUInt16BE(2) : size === 127 ? Number(header.readBigUInt64BE(2)) : size
      if (second & 0x80) header.copy(mask, 0, filled - 4, filled)
      else mask.fill(0)
      position = filled = 0
    }
  }
}
