import type { Logger } from 'pino'
import { library } from '../libraries.ts'
import { messageOf } from '../words.ts'
import { type Entry, JOURNAL_VERSION, type LineOf, type Stream } from './records.ts'
import { append, journalDir } from './segments.ts'

type Line = LineOf<Stream>
type Type = Line['type']

/** Appends to the journal. Text is written as given: the caller redacts it first. */
export class JournalWriter {
  readonly #dir: string
  readonly #run: string
  #batch = ''
  #logger: Logger<Type, true> | undefined
  /** Why the last write failed, until one succeeds. */
  failure: string | undefined

  constructor(state: string, run: string) {
    this.#dir = journalDir(state)
    this.#run = run
  }

  add<T extends Type>(type: T, entry: Entry<Extract<Line, { type: T }>>): void {
    // Each type of line is a pino level, whose constant start pino builds once.
    this.#logger ??= library('pino')<Type, true>(
      {
        customLevels: { event: 1, shed: 2, finding: 3, repeat: 4, status: 5 },
        useOnlyCustomLevels: true,
        level: 'event',
        formatters: { level: label => ({ type: label }) },
        base: { v: JOURNAL_VERSION, run: this.#run },
        timestamp: false,
      },
      { write: line => void (this.#batch += line) },
    )
    this.#logger[type as Type](entry as object)
  }

  /** Writes what was added since the last commit. Returns whether it is on disk, and never throws. */
  commit(stream: Stream): boolean {
    const batch = this.#batch
    if (batch === '') return true
    this.#batch = ''
    try {
      append(this.#dir, stream, batch)
      this.failure = undefined
    } catch (error) {
      this.failure = messageOf(error)
    }
    return this.failure === undefined
  }
}
