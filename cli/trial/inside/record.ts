/** Reads what the probe writes during a trial. The journal lies within the reach of the plugin's other programs. */
import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { attempt, makePrivateDir } from '../../../evidence/disk.ts'
import { stateDir } from '../../../evidence/home.ts'
import { JournalReader } from '../../../evidence/journal/reader.ts'
import type { Finding } from '../../../evidence/journal/records.ts'
import { journalDir } from '../../../evidence/journal/segments.ts'
import { troublesOf } from '../../../evidence/render/status.ts'
import { plural } from '../../../evidence/text.ts'
import { getOrCreate } from '../../../evidence/values.ts'
import { type Observation, TRIAL_PROFILE } from '../plan.ts'

const POLL_MS = 100

export class RecordKeeper {
  readonly #state: string
  /** Goes with the journal, if that is removed. */
  readonly #witness: string
  readonly #findings = new Map<string, Finding>()
  readonly #timer = setInterval(() => this.#collect(), POLL_MS)

  constructor(dshHome: string) {
    this.#state = stateDir(dshHome)
    this.#witness = join(journalDir(this.#state), 'witness')
    makePrivateDir(journalDir(this.#state))
    writeFileSync(this.#witness, '')
  }

  /** Returns whether every finding that was ever there still is. */
  #collect(): boolean {
    const present = new JournalReader(this.#state).findings()
    for (const finding of present) this.#findings.set(finding.id, finding)
    return present.length === this.#findings.size
  }

  /** `hasBooted` says that DSH got far enough to have written its status. */
  close(hasBooted: boolean): Pick<Observation, 'events' | 'findings' | 'gaps'> {
    clearInterval(this.#timer)
    const isWhole = this.#collect() && attempt(() => statSync(this.#witness))
    const reader = new JournalReader(this.#state)
    const events = new Map<string, Observation['events'][number]>()
    for (const line of reader.lines('events')) {
      if (line.type === 'shed') continue
      const { kind, target, port, count } = line
      getOrCreate(events, `${kind} ${target} ${port}`, () => ({ kind, target, port, count: 0 })).count += count
    }
    const status = [...reader.lines('runs')].findLast(({ profile }) => profile === TRIAL_PROFILE)
    const gaps = [
      (!isWhole || (hasBooted && !status)) && "the probe's record was removed or cut",
      ...(status ? troublesOf(status) : []),
      reader.damaged > 0 && `the probe's record has ${plural(reader.damaged, 'damaged line')}`,
      reader.failure,
    ]
    return {
      events: [...events.values()],
      findings: [...this.#findings.values()],
      gaps: gaps.filter(gap => typeof gap === 'string'),
    }
  }
}
