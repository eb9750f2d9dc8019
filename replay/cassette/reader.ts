import { createHash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { attempt, stampOf } from '../../evidence/disk.ts'
import { dig, getOrCreate } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { parseExact, withExactNumbers } from '../json.ts'
import type { Message } from '../rpc.ts'
import { Conversation, type Exchange, type Source } from './exchanges.ts'
import {
  CASSETTE_VERSION,
  END_MARK,
  type Entry,
  type Header,
  headerSchema,
  isEntry,
  MAX_CASSETTE_BYTES,
  type Problem,
} from './format.ts'

const NEWLINE = 10
/** A file with no whole line among this many is something else. */
const MAX_FOREIGN_LINES = 100
const MAX_DAMAGED_LINES = 10_000
const NO_END = 'the recording stops with no end mark'

/** @throws UserError unless `path` is a regular file of at most `limit` bytes. */
export function readWhole(path: string, what: string, limit: number): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) throw new UserError(`There is no ${what} ${path}.`)
  if (!stats.isFile()) throw new UserError(`${path} is not a regular file.`)
  if (stats.size > limit) throw new UserError(`${path} is over the limit of ${limit / 1024 ** 2} MiB for a ${what}.`)
  return readFileSync(path)
}

/** Of a server's frame only the id is kept, so the rest of it is not searched for long numbers. */
function parseLine(text: string): unknown {
  try {
    const json: unknown = JSON.parse(text)
    const { from, frame } = (json ?? {}) as Partial<Entry>
    const isPlain = from === 'server' && (typeof frame?.id !== 'number' || Number.isSafeInteger(frame.id))
    return isPlain ? json : withExactNumbers(text, json)
  } catch {
    return undefined
  }
}

/** A cassette, read as untrusted input. The server's frames stay bytes until they are asked for. */
export class Cassette {
  readonly path: string
  /** The file's, when it was read. */
  readonly stamp: string
  /** The first, if it is whole. */
  header: Header | undefined
  readonly exchanges: Exchange[] = []
  /** In the order of their lines. */
  readonly problems: Problem[] = []
  /** The lines of no use: those that are damaged, or stop midway. */
  readonly unreadable: number[]
  readonly #bytes: Buffer
  /** Where each line starts, and then where a next one would. */
  readonly #starts = [0]

  /**
   * `onExchange` sees each request while it is at hand.
   * @throws UserError if the file is missing, too large, of a later version, or no cassette at all.
   */
  constructor(path: string, onExchange?: Source['begin']) {
    this.path = path
    this.stamp = stampOf(path)
    this.#bytes = readWhole(path, 'cassette', MAX_CASSETTE_BYTES)
    this.#read(onExchange)
    this.unreadable = this.problems.filter(({ message }) => message !== NO_END).map(({ line }) => line)
    for (const { line } of this.exchanges.filter(each => each.isUnanswered))
      this.problems.push({ line, kind: 'cut-off', message: 'the request has no answer' })
    this.problems.sort((a, b) => a.line - b.line)
  }

  get salt(): string {
    return this.header?.salt ?? ''
  }

  get lineCount(): number {
    return this.#starts.length - 1
  }

  get endsWithNewline(): boolean {
    return this.#bytes.at(-1) === NEWLINE
  }

  digest(): string {
    return createHash('sha256').update(this.#bytes).digest('hex')
  }

  /** Lines count from 1. `trim` takes a byte-order mark and a carriage return too. */
  textAt(line: number): string {
    return this.#bytes.toString('utf8', this.#starts[line - 1], this.#starts[line]).trim()
  }

  /** For a line that an exchange names. */
  entryAt(line: number): Entry & { frame: Message } {
    return parseExact(this.textAt(line)) as Entry & { frame: Message }
  }

  answerOf({ answer }: Exchange): Message | undefined {
    return answer === undefined ? undefined : this.entryAt(answer).frame
  }

  #read(onExchange?: Source['begin']): void {
    const { problems, exchanges } = this
    const sessions = new Map<number | undefined, Conversation>()
    const source: Source = {
      problems,
      entryAt: line => this.entryAt(line),
      begin(exchange, request) {
        exchanges.push(exchange)
        onExchange?.(exchange, request)
      },
    }
    const begin = (): Conversation => new Conversation(source)
    let isCassette = false
    /** The last whole line of a recording that has not ended yet. */
    let unended: number | undefined
    const cutOff = (): unknown => unended && problems.push({ line: unended, kind: 'cut-off', message: NO_END })

    for (let line = 1, end = 0; end < this.#bytes.length; line++) {
      end = this.#bytes.indexOf(NEWLINE, end) + 1 || this.#bytes.length
      this.#starts.push(end)
      const text = attempt(() => this.textAt(line))
      if (text === '') continue
      const json = parseLine(text ?? '')
      if (isEntry(json)) {
        if (!isCassette) this.#lacksHeader(line)
        if (json.frame) getOrCreate(sessions, json.session, begin).add(json, json.frame, line)
        else if (json.omitted) problems.push({ line, kind: 'damaged', message: 'a frame here was past a limit' })
        unended = line
      } else if (dig(json, 'type') === END_MARK.type && isCassette) unended = undefined
      else if (this.#takeHeader(json, line)) {
        cutOff()
        sessions.clear()
        unended = line
      } else {
        const isLast = json === undefined && end === this.#bytes.length && !this.endsWithNewline
        const message = json === undefined ? 'is not valid JSON' : 'is not a line of a cassette'
        problems.push(isLast ? { line, kind: 'cut-off', message: 'stops midway' } : { line, kind: 'damaged', message })
        if (isLast) unended = undefined
        if (!isCassette && problems.length > MAX_FOREIGN_LINES) break
        if (problems.length > MAX_DAMAGED_LINES)
          throw new UserError(
            `${this.path}: over ${MAX_DAMAGED_LINES} lines are damaged, from line ${problems[0]?.line}.`,
          )
        continue
      }
      isCassette = true
    }
    if (!isCassette) {
      const cause = problems[0] ? `line ${problems[0].line} ${problems[0].message}` : 'it is empty'
      throw new UserError(`${this.path} is not a cassette: ${cause}.`)
    }
    cutOff()
  }

  #lacksHeader(line: number): void {
    if (this.problems.length === 0) this.problems.push({ line, kind: 'damaged', message: 'has no header before it' })
  }

  #takeHeader(json: unknown, line: number): boolean {
    const version = dig(json, 'type') === 'cassette' ? dig(json, 'v') : undefined
    if (typeof version === 'number' && version > CASSETTE_VERSION)
      throw new UserError(`${this.path}: line ${line} is of version ${version}. Update stakeout to read it.`)
    const { data } = headerSchema.safeParse(json)
    this.header ??= data
    return data !== undefined
  }
}

export const describeProblem = ({ line, kind, message }: Problem): string =>
  `${kind === 'cut-off' ? 'cut off' : 'damaged'} at line ${line}: ${message}`
