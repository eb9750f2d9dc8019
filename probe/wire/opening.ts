/** Reads the first bytes of an exchange for what the socket cannot say: the protocol, and where a proxy will send it. */
import { type Destination, destinationOfUrl, normalHost } from '../../evidence/destination.ts'
import { chunkedDecoder, type Decoder, webSocketDecoder } from './framing.ts'

export interface Opening {
  http: boolean
  /** The real destination, where the peer is a proxy. */
  onward?: Destination
  /** A new exchange with `onward` follows on this socket. */
  tunnel?: boolean
  decoder?: Decoder
  /** Where the decoder's input starts. */
  bodyAt?: number
}

const REQUEST_LINE = /^([A-Z]+) (\S+) HTTP\/1\.[01]\r\n/
const FRAMING = /\r\n(?:transfer-encoding:[^\r]*(chunked)|upgrade: *websocket)/i
const MAX_HEAD = 64 * 1024

function socksTarget(bytes: Buffer): Destination | undefined {
  const [version, command, , addressType, nameLength = 0] = bytes
  if (version !== 5 || command !== 1) return undefined
  const isName = addressType === 3 && bytes.length === 7 + nameLength
  if (!isName && !(addressType === 1 && bytes.length === 10)) return undefined
  const host = isName ? normalHost(bytes.toString('latin1', 5, 5 + nameLength)) : bytes.subarray(4, 8).join('.')
  return { host, port: bytes.readUInt16BE(bytes.length - 2), encrypted: false }
}

/** `undefined` while the bytes are a SOCKS greeting or login, which the real opening follows. */
export function readOpening(data: Buffer | string): Opening | undefined {
  if (typeof data !== 'string' && data.length < 520 && (data[0] === 5 || data[0] === 1)) {
    const onward = socksTarget(data)
    return onward && { http: false, onward, tunnel: true }
  }
  const text = typeof data === 'string' ? data : data.toString('latin1', 0, MAX_HEAD)
  const [, method, target = ''] = REQUEST_LINE.exec(text) ?? []
  if (method === undefined) return { http: false }
  if (method === 'CONNECT') return { http: false, onward: destinationOfUrl(`http://${target}`), tunnel: true }
  // undici leaves the blank line that ends the head to its first chunk.
  const headEnd = text.indexOf('\r\n\r\n')
  const bodyAt = headEnd < 0 ? text.length : headEnd + 4
  const framing = FRAMING.exec(text.slice(0, bodyAt))
  const decoder = framing ? (framing[1] ? chunkedDecoder() : webSocketDecoder()) : undefined
  return { http: true, onward: target[0] === '/' ? undefined : destinationOfUrl(target), decoder, bodyAt }
}
