import { attempt, stampOf } from '../../../evidence/disk.ts'
import { clearedFile } from '../../../evidence/journal/cleared.ts'
import { JournalReader, withUnwritten } from '../../../evidence/journal/reader.ts'
import type { Finding } from '../../../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../../../evidence/journal/segments.ts'
import { rankOf } from '../../../evidence/words.ts'

/** The gravest first, then the latest. */
export interface Sorted {
  all: readonly Finding[]
  /** Those that await review. */
  open: readonly Finding[]
  /** The ids of those, the latest first. */
  latest: readonly string[]
}

function sorted(all: Finding[]): Sorted {
  all.sort((a, b) => rankOf(b.decision) - rankOf(a.decision) || b.time - a.time)
  const open = all.filter(({ cleared }) => !cleared)
  return { all, open, latest: open.toSorted((a, b) => b.lastTime - a.lastTime).map(({ id }) => id) }
}

/** The journal's findings, read and sorted again only when their files have changed. */
export class Findings {
  readonly #state: string
  #stamp: string | undefined
  #stored = sorted([])
  reader: JournalReader

  constructor(state: string) {
    this.#state = state
    this.reader = new JournalReader(state)
  }

  /** `inMemory` are the host's own, which a failing disk may have kept from the journal. */
  current(inMemory: readonly Finding[] = []): Sorted {
    const segments = attempt(() => segmentsOf(journalDir(this.#state), 'findings')) ?? []
    const stamp = [...segments, clearedFile(this.#state).path].map(stampOf).join()
    if (stamp !== this.#stamp) {
      this.reader = new JournalReader(this.#state)
      this.#stored = sorted(this.reader.findings())
      this.#stamp = stamp
    }
    return inMemory.length === 0 ? this.#stored : sorted(withUnwritten(this.#stored.all, inMemory))
  }
}
