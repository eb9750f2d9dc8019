/** Reads what the probe wrote during a trial. */
import { stateDir } from '../../../evidence/home.ts'
import { JournalReader } from '../../../evidence/journal/reader.ts'
import { troublesOf } from '../../../evidence/render/status.ts'
import { plural } from '../../../evidence/text.ts'
import { getOrCreate } from '../../../evidence/values.ts'
import { type Observation, TRIAL_PROFILE } from '../plan.ts'

/** `hasBooted` says that DSH got far enough to have written its status. */
export function readRecord(dshHome: string, hasBooted: boolean): Pick<Observation, 'events' | 'findings' | 'gaps'> {
  const reader = new JournalReader(stateDir(dshHome))
  const events = new Map<string, Observation['events'][number]>()
  for (const line of reader.lines('events')) {
    if (line.type === 'shed') continue
    const { kind, target, port, count } = line
    getOrCreate(events, `${kind} ${target} ${port}`, () => ({ kind, target, port, count: 0 })).count += count
  }
  const findings = reader.findings()
  const status = [...reader.lines('runs')].findLast(({ profile }) => profile === TRIAL_PROFILE)
  const gaps = [
    ...(status ? troublesOf(status) : []),
    hasBooted && !status && "the probe's record of the run is missing",
    status && status.mode !== 'protect' && `the probe's mode was ${status.mode}`,
    reader.damaged > 0 && `the probe's record has ${plural(reader.damaged, 'damaged line')}`,
    reader.failure,
  ]
  return { events: [...events.values()], findings, gaps: gaps.filter(gap => typeof gap === 'string') }
}
