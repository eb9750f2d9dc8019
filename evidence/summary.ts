/** What each plugin did, in a bounded form. */
import type { JournalReader, Filter } from './journal/reader.ts'
import type { Finding, LineOf } from './journal/records.ts'
import { getOrCreate } from './values.ts'
import type { Kind } from './words.ts'

export interface Doing {
  calls: number
  /** The first few distinct targets, flagged ones first. */
  targets: string[]
  /** There were others. */
  more: boolean
}

export interface PluginSummary {
  plugin: string
  did: Partial<Record<Kind, Doing>>
  /** Calls that were counted but got no event. */
  shed: number
  /** It loaded a native addon, whose I/O no hook sees. */
  blindSpot: boolean
  findings: Finding[]
}

const MAX_TARGETS = 5

function noteTarget(doing: Doing, target: string, flagged = false): void {
  const { targets } = doing
  if ((doing.more && !flagged) || targets.includes(target)) return
  if (flagged) targets.unshift(target)
  else targets.push(target)
  if (targets.splice(MAX_TARGETS).length > 0) doing.more = true
}

const weightOf = ({ findings }: PluginSummary): number =>
  findings.some(({ decision }) => decision === 'block') ? 2 : Math.min(findings.length, 1)

/** Builds the summaries from events as they pass. */
export class Summariser {
  readonly #plugins = new Map<string, PluginSummary>()

  #of(plugin: string): PluginSummary {
    return getOrCreate(this.#plugins, plugin, () => ({ plugin, did: {}, shed: 0, blindSpot: false, findings: [] }))
  }

  add(line: LineOf<'events'>): void {
    const summary = this.#of(line.plugin)
    if (line.type === 'shed') {
      summary.shed += line.count
      return
    }
    const doing = (summary.did[line.kind] ??= { calls: 0, targets: [], more: false })
    doing.calls += line.count
    if (line.kind === 'native.load' && !line.blocked) summary.blindSpot = true
    noteTarget(doing, line.target, line.flagged)
  }

  /** Plugins with blocks come first, then those with warnings. */
  finish(findings: readonly Finding[]): PluginSummary[] {
    for (const finding of findings) this.#of(finding.plugin).findings.push(finding)
    return [...this.#plugins.values()].sort((a, b) => weightOf(b) - weightOf(a) || (a.plugin < b.plugin ? -1 : 1))
  }
}

export function summarise(reader: JournalReader, findings: readonly Finding[], filter: Filter): PluginSummary[] {
  const summariser = new Summariser()
  for (const line of reader.lines('events', filter)) summariser.add(line)
  return summariser.finish(findings.filter(({ plugin }) => !filter.plugin || plugin === filter.plugin))
}
