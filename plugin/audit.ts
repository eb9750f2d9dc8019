import type { Facade } from '../evidence/facade.ts'
import type { Insider } from '../evidence/insider.ts'
import { type DecisionLine, type Entry, JOURNAL_VERSION, type LineOf } from '../evidence/journal/records.ts'
import { JournalWriter } from '../evidence/journal/writer.ts'
import { plural } from '../evidence/text.ts'

type Line = LineOf<'calls'>

const TICK_MS = 250
export const MAX_CALLS = 1000

/** Writes the lines about tool calls, in batches. The caller redacts them first. One serves the whole process. */
export class Audit {
  readonly #journal: JournalWriter
  readonly #insider: Insider
  /** This run's latest decisions, which a failing disk cannot lose. */
  readonly latest: DecisionLine[] = []
  readonly #run: string
  #waiting = 0
  #lost = 0
  #timer: NodeJS.Timeout | undefined

  constructor({ state, run }: Facade, insider: Insider) {
    this.#journal = new JournalWriter(state, run)
    this.#run = run
    this.#insider = insider
    process.prependListener('exit', () => this.flush())
  }

  add<T extends Line['type']>(type: T, entry: Entry<Extract<Line, { type: T }>>, urgent = false): void {
    this.#journal.add(type, entry as never)
    this.#waiting++
    const line = { v: JOURNAL_VERSION, run: this.#run, type, ...entry } as Line
    if (line.type === 'decision' && this.latest.push(line) > MAX_CALLS) this.latest.shift()
    if (urgent) this.flush()
    else this.#timer ??= setTimeout(() => this.flush(), TICK_MS).unref()
  }

  flush(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    if (!this.#insider.aside(() => this.#journal.commit('calls'))) {
      this.#lost += this.#waiting
      const lines = plural(this.#lost, 'line')
      this.#insider.trouble('audit', `${lines} about tool calls could not be written: ${this.#journal.failure}`)
    }
    this.#waiting = 0
  }
}
