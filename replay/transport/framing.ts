/** Cuts byte streams into frames, in time that is linear however the chunks fall. */
import { MAX_FRAME_BYTES } from '../rpc.ts'

/** `undefined` stands for a frame past the limit. */
export type OnFrame = (text: string | undefined) => void

export interface Framer {
  push(chunk: Buffer): void
  end(): void
}

/** The whole stream is one frame. */
export function wholeBody(onFrame: OnFrame): Framer {
  let chunks: Buffer[] = []
  let size = 0
  return {
    push(chunk) {
      if ((size += chunk.length) <= MAX_FRAME_BYTES) chunks.push(chunk)
      else chunks = []
    },
    end() {
      const text =
        size > MAX_FRAME_BYTES ? undefined : (chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)).toString()
      chunks = []
      size = 0
      onFrame(text)
    },
  }
}

export function lines(onLine: OnFrame): Framer {
  const line = wholeBody(onLine)
  let isBegun = false
  return {
    push(chunk) {
      let start = 0
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, (start = end + 1))) {
        line.push(chunk.subarray(start, end))
        line.end()
      }
      isBegun = start < chunk.length
      if (isBegun) line.push(chunk.subarray(start))
    },
    end() {
      if (isBegun) line.end()
      isBegun = false
    },
  }
}

/** What a client needs to take up a broken stream again. */
export interface StreamPosition {
  id?: string
  retryMs?: number
}

/** Server-sent events. One that the stream's end cuts short is dropped, as a client would drop it. */
function events(onData: OnFrame, position: StreamPosition): Framer {
  let data: string[] = []
  let size = 0
  let type = ''
  function take(line: string): void {
    const [lead = '', field] = /^\uFEFF?(data|event|id|retry)(?:: ?|$)/.exec(line) ?? []
    const value = line.slice(lead.length)
    if (field === 'data' && (size += value.length) <= MAX_FRAME_BYTES) data.push(value)
    else if (field === 'event') type = value
    else if (field === 'id') position.id = value
    else if (field === 'retry' && /^\d+$/.test(value)) position.retryMs = Number(value)
    else if (line === '') {
      if (size > 0 && (type || 'message') === 'message') onData(size > MAX_FRAME_BYTES ? undefined : data.join('\n'))
      ;[data, size, type] = [[], 0, '']
    }
  }
  return lines(line => {
    if (line === undefined) size = Infinity
    else (line.endsWith('\r') ? line.slice(0, -1) : line).split('\r').forEach(take)
  })
}

export const isEventStream = (contentType = ''): boolean => /^\s*text\/event-stream/i.test(contentType)

/** The frames of an HTTP response's body. */
export function bodyFrames(contentType: string | undefined, onFrame: OnFrame, position: StreamPosition = {}): Framer {
  return isEventStream(contentType) ? events(onFrame, position) : wholeBody(onFrame)
}

/** Feeds a stream to a framer, to its end or its breaking off. */
export function tap(stream: NodeJS.ReadableStream, framer: Framer): Promise<void> {
  return new Promise<void>(resolve => {
    stream.on('data', (chunk: Buffer) => framer.push(chunk))
    for (const event of ['end', 'error', 'close']) stream.on(event, () => resolve())
  }).then(() => framer.end())
}
