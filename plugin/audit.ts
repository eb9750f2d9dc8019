import type { Facade } from '../evidence/facade.ts'
import type { Entry, LineOf } from '../evidence/journal/records.ts'
import { JournalWriter } from '../evidence/journal/writer.ts'

type Line = LineOf<'calls'>

/** Writes the lines about tool calls. The caller redacts them first. */
export class Audit {
  readonly #journal: JournalWriter

  constructor({ state, run }: Facade) {
    this.#journal = new JournalWriter(state, run)
  }

  add<T extends Line['type']>(type: T, entry: Entry<Extract<LineOf<'calls'>, { type: T }>>): void {
    this.#journal.add(type, entry as never)
    this.#journal.commit('calls')
  }
}
