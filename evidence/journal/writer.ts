import type { Logger } from 'pino'
import { library } from '../libraries.ts'
import { messageOf } from '../words.ts'
import { archiveFindings } from './archive.ts'
import { type Entry, type EventLine, JOURNAL_VERSION, type LineOf, type Stream } from './records.ts'
import { append, CAPS, journalDir } from './segments.ts'

type Line = LineOf<Stream>
type Type = Line['type']
export type Occurrence = Pick<EventLine, 'time' | 'target' | 'count'>

const MAX_HELD = 4 * 1024 * 1024

/** Appends to the journal. Text is written as given: the caller redacts it first. */
export class JournalWriter {
  readonly #dir: string
  readonly #run: string
  #batch = ''
  #heldEvents = ''
  #logger: Logger<Type, true> | undefined
  /** Why the last write failed, until one succeeds. */
  failure: string | undefined

  constructor(state: string, run: string) {
    this.#dir = journalDir(state)
    this.#run = run
  }

  /** Each type of line is a pino level, whose constant start pino builds once. */
  get #root(): Logger<Type, true> {
    return (this.#logger ??= library('pino')<Type, true>(
      {
        customLevels: { event: 1, shed: 2, finding: 3, repeat: 4, status: 5, decision: 6, cassette: 7 },
        useOnlyCustomLevels: true,
        level: 'event',
        formatters: { level: label => ({ type: label }) },
        base: { v: JOURNAL_VERSION, run: this.#run },
        timestamp: false,
      },
      { write: line => void (this.#batch += line) },
    ))
  }

  add<T extends Type>(type: T, entry: Entry<Extract<Line, { type: T }>>): void {
    this.#root[type as Type](entry as object)
  }

  /** Gives a function that adds events with these fields in common, which are then serialised only once. */
  series(common: Omit<Entry<EventLine>, keyof Occurrence>): (occurrence: Occurrence) => void {
    const child = this.#root.child(common)
    return occurrence => child.event(occurrence)
  }

  /** Whether events that found no free descriptor wait for the next commit. */
  get holdsEvents(): boolean {
    return this.#heldEvents !== ''
  }

  /** Writes what was added since the last commit. Returns whether it is on disk, and never throws. */
  commit(stream: Stream, mayHold = false): boolean {
    const batch = (stream === 'events' ? this.#heldEvents : '') + this.#batch
    if (stream === 'events') this.#heldEvents = ''
    if (batch === '') return true
    this.#batch = ''
    try {
      append(this.#dir, stream, batch, CAPS[stream], stream === 'findings' ? archiveFindings : undefined)
      this.failure = undefined
    } catch (error) {
      this.failure = messageOf(error)
      if (mayHold && /^E[MN]FILE/.test(this.failure) && batch.length < MAX_HELD) this.#heldEvents = batch
    }
    return this.failure === undefined
  }
}
