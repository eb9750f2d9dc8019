import { StringDecoder } from 'node:string_decoder'
import { disk, withFile } from '../disk.ts'

/** Small enough that its text dies young, which keeps the heap flat. */
const CHUNK_BYTES = 16 * 1024
/** No line of ours comes near it. What goes past it is dropped, and the line then reads as damaged. */
const MAX_LINE = 4 * 1024 * 1024

const chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES)

/** Reads a text file's lines a chunk at a time, and can go on when the file has grown. */
export class LineFile {
  readonly path: string
  /** The text after the last line break: a line that is being written, or was cut short. */
  rest = ''
  /** How many bytes have been read. */
  position = 0
  #decoder: StringDecoder | undefined

  constructor(path: string) {
    this.path = path
  }

  /** The lines that end in the next chunk, or `undefined` at the end of the file. */
  next(): string[] | undefined {
    // Opened each time, so that a caller that stops half way leaves nothing open.
    const size = withFile(this.path, 'r', fd => disk.readSync(fd, chunk, 0, CHUNK_BYTES, this.position))
    if (size === 0) return undefined
    this.position += size
    // Windows PowerShell saves what it copies as UTF-16.
    this.#decoder ??= new StringDecoder(size > 1 && chunk.readUInt16LE() === 0xfeff ? 'utf16le' : 'utf8')
    const lines = this.#decoder.write(chunk.subarray(0, size)).split('\n')
    lines[0] = this.rest.length < MAX_LINE ? this.rest + lines[0] : this.rest
    this.rest = lines.pop() ?? ''
    return lines
  }
}
