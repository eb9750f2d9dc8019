import { attempt, stampOf } from '../../../evidence/disk.ts'
import { clearedFile } from '../../../evidence/journal/cleared.ts'
import { JournalReader } from '../../../evidence/journal/reader.ts'
import type { Finding } from '../../../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../../../evidence/journal/segments.ts'
import { rankOf } from '../../../evidence/words.ts'

/** The journal's findings, read again only when their files have changed. */
export class Findings {
  readonly #state: string
  #stamp: string | undefined
  #stored: Finding[] = []
  reader: JournalReader

  constructor(state: string) {
    this.#state = state
    this.reader = new JournalReader(state)
  }

  /** The gravest first, then the latest. `inMemory` are the host's own, which a failing disk may have kept from it. */
  all(inMemory: readonly Finding[] = []): Finding[] {
    const segments = attempt(() => segmentsOf(journalDir(this.#state), 'findings')) ?? []
    const stamp = [...segments, clearedFile(this.#state).path].map(stampOf).join()
    if (stamp !== this.#stamp) {
      this.reader = new JournalReader(this.#state)
      this.#stored = this.reader.findings()
      this.#stamp = stamp
    }
    const stored = new Set(this.#stored.map(({ id }) => id))
    return [...this.#stored, ...inMemory.filter(({ id }) => !stored.has(id))].sort(
      (a, b) => rankOf(b.decision) - rankOf(a.decision) || b.time - a.time,
    )
  }
}
