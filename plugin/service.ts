import type { Facade } from '../evidence/facade.ts'
import { type Filter, findingsOfRun, JournalReader } from '../evidence/journal/reader.ts'
import type { EventLine, Finding, Status } from '../evidence/journal/records.ts'
import { type PluginSummary, summarise } from '../evidence/summary.ts'
import type { Kind } from '../evidence/words.ts'

export interface Query {
  plugin?: string
  /** `run`, the default, is since this DSH started; `all` takes in earlier runs. */
  scope?: 'run' | 'all'
}

/** `ctx.stakeout`, for other plugins. It only reads, and all that it returns is redacted. */
export interface StakeoutService {
  status(): Status
  findings(query?: Query): Finding[]
  /** The latest events, oldest first. */
  events(query?: Query & { kind?: Kind; limit?: number }): EventLine[]
  summary(query?: Query): PluginSummary[]
}

export const MAX_EVENTS = 200
/** The host waits while these are read, so older events are left to the command line. */
const SEGMENTS = 2

export function createService(probe: Facade): StakeoutService {
  const reader = new JournalReader(probe.state)

  function filterOf({ plugin, scope }: Query = {}): Filter {
    probe.flush()
    return { plugin, run: scope === 'all' ? undefined : probe.run, segments: SEGMENTS }
  }

  function findings(query?: Query): Finding[] {
    const { plugin, run } = filterOf(query)
    return (run ? findingsOfRun(probe) : reader.findings()).filter(
      finding => !finding.cleared && (!plugin || finding.plugin === plugin),
    )
  }

  return Object.freeze<StakeoutService>({
    status: () => probe.status(),
    findings,
    summary: query => summarise(reader, findings(query), filterOf(query)),
    events(query = {}) {
      const limit = Math.max(1, Math.min(query.limit ?? 50, MAX_EVENTS))
      const latest: EventLine[] = []
      for (const line of reader.lines('events', filterOf(query))) {
        if (line.type === 'event' && (query.kind ?? line.kind) === line.kind && latest.push(line) > limit)
          latest.shift()
      }
      return latest
    },
  })
}
