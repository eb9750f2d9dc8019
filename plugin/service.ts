import { damageIn } from '../evidence/damage.ts'
import { type Filter, findingsOfRun, JournalReader } from '../evidence/journal/reader.ts'
import type { DecisionLine, EventLine, Finding, Status } from '../evidence/journal/records.ts'
import { type Standing, standingsOf } from '../evidence/standing.ts'
import { summarise } from '../evidence/summary.ts'
import { mapTexts } from '../evidence/values.ts'
import { isGrave, type Kind } from '../evidence/words.ts'
import { MAX_CALLS } from './audit.ts'
import type { Post } from './post.ts'

export interface Query {
  plugin?: string
  /** `run`, the default, is since this DSH started; `all` takes in earlier runs. */
  scope?: 'run' | 'all'
}

/** `ctx.stakeout`, for other plugins. It only reads, and all that it returns is redacted. */
export interface StakeoutService {
  status(): Status
  /** What cannot be read of the stored files. */
  damage(): string[]
  findings(query?: Query): Finding[]
  /** The latest events, oldest first. */
  events(query?: Query & { kind?: Kind; limit?: number }): EventLine[]
  /** Each plugin's standing, those that need attention first. */
  summary(query?: Query): Standing[]
  /** The latest decisions on tool calls, oldest first. */
  calls(query?: Query & { sessionId?: string; limit?: number }): DecisionLine[]
}

export const MAX_EVENTS = 200
/** The host waits while these are read, so older events are left to the command line. */
const SEGMENTS = 2

export function createService({ probe, insider, audit }: Post): StakeoutService {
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
    damage: () => damageIn(probe.state).map(insider.clean),
    findings,
    summary(query) {
      const current = findings(query)
      // A block in an earlier run holds a plugin still.
      const earlier = findings({ ...query, scope: 'all' }).filter(
        ({ id, decision }) => isGrave(decision) && !current.some(each => each.id === id),
      )
      const plugins = insider
        .plugins()
        .map(({ name, dir }) => ({ name: insider.clean(name), dir }))
        .filter(({ name }) => !query?.plugin || name === query.plugin)
      const here = earlier.filter(({ plugin }) => plugins.some(({ name }) => name === plugin))
      const summaries = summarise(reader, [...current, ...here], filterOf(query))
      return mapTexts(
        insider.aside(() => standingsOf(probe.state, plugins, summaries)),
        insider.mask,
      )
    },
    calls({ plugin, scope, sessionId, limit = MAX_CALLS } = {}) {
      if (scope === 'all') audit.flush()
      const lines =
        scope === 'all'
          ? [...reader.lines('calls', filterOf({ scope }))].filter(line => line.type === 'decision')
          : structuredClone(audit.latest)
      return lines
        .filter(({ owner }) => !plugin || owner === plugin)
        .filter(({ session, parentSession }) => sessionId === undefined || [session, parentSession].includes(sessionId))
        .slice(-Math.max(1, Math.min(limit, MAX_CALLS)))
    },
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
