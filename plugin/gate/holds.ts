/** Knows which plugins' tools need approval. */
import type { Facade } from '../../evidence/facade.ts'
import { isCleared, readCleared } from '../../evidence/journal/cleared.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../../evidence/journal/segments.ts'
import { attempt, stampOf } from '../../evidence/disk.ts'
import { holdsOn } from '../../evidence/standing.ts'
import { isGrave, type Mode } from '../../evidence/words.ts'
import type { Scans } from '../scans/index.ts'

type Grave = Pick<Finding, 'id' | 'plugin' | 'rule' | 'decision' | 'lastTime'>

export class Holds {
  readonly #probe: Facade
  readonly #scans: Scans
  /** From every run and process. Only the newest files are read again. */
  readonly #grave = new Map<string, Grave>()
  #stamp: string | undefined

  constructor(probe: Facade, scans: Scans) {
    this.#probe = probe
    this.#scans = scans
  }

  #note({ id, plugin, rule, decision }: Omit<Grave, 'lastTime'>, time: number): void {
    const lastTime = Math.max(time, this.#grave.get(id)?.lastTime ?? 0)
    if (isGrave(decision)) this.#grave.set(id, { id, plugin, rule, decision, lastTime })
  }

  #refresh(): void {
    const { state, findings } = this.#probe
    // Memory has what a failing disk lost, and the repeats that are not written yet.
    for (const finding of findings()) this.#note(finding, finding.lastTime)
    const stamp = stampOf(attempt(() => segmentsOf(journalDir(state), 'findings').at(-1)) ?? '')
    if (stamp === this.#stamp) return
    for (const line of new JournalReader(state).lines('findings', this.#stamp === undefined ? {} : { segments: 2 })) {
      const finding = line.type === 'finding' ? line : this.#grave.get(line.id)
      if (finding) this.#note(finding, line.time)
    }
    this.#stamp = stamp
  }

  /** Why the plugin's tools need approval, if they do. In `protect` it waits for the plugin's scan, within bounds. */
  async on(plugin: string, mode: Mode): Promise<string | undefined> {
    const scanning = this.#scans.wait(plugin)
    if (mode === 'protect') await scanning
    const footprint = this.#scans.known(plugin)
    this.#refresh()
    const own = [...this.#grave.values()].filter(finding => finding.plugin === plugin)
    if (own.length === 0 && footprint?.verdict !== 'block') return undefined
    const cleared = readCleared(this.#probe.state)
    const findings = own.map(finding => ({ ...finding, cleared: isCleared(finding, cleared) }))
    return (
      holdsOn(findings, footprint, cleared)
        .map(({ text }) => text)
        .join(', and ') || undefined
    )
  }
}
