/** What each plugin did, in a bounded form. */
import type { JournalReader, Filter } from './journal/reader.ts'
import type { Finding } from './journal/records.ts'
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

/** Plugins with blocks come first, then those with warnings. */
export function summarise(reader: JournalReader, findings: readonly Finding[], filter: Filter): PluginSummary[] {
  const plugins = new Map<string, PluginSummary>()
  const of = (plugin: string): PluginSummary =>
    getOrCreate(plugins, plugin, () => ({ plugin, did: {}, shed: 0, blindSpot: false, findings: [] }))
  for (const line of reader.lines('events', filter)) {
    const summary = of(line.plugin)
    if (line.type === 'shed') {
      summary.shed += line.count
      continue
    }
    const doing = (summary.did[line.kind] ??= { calls: 0, targets: [], more: false })
    doing.calls += line.count
    if (line.kind === 'native.load' && !line.blocked) summary.blindSpot = true
    if (doing.targets.includes(line.target)) continue
    if (line.flagged) doing.targets.unshift(line.target)
    else doing.targets.push(line.target)
    if (doing.targets.splice(MAX_TARGETS).length > 0) doing.more = true
  }
  for (const finding of findings)
    if (!filter.plugin || finding.plugin === filter.plugin) of(finding.plugin).findings.push(finding)
  const weight = (summary: PluginSummary): number =>
    Math.max(0, ...summary.findings.map(({ decision }) => (decision === 'block' ? 2 : 1)))
  return [...plugins.values()].sort((a, b) => weight(b) - weight(a) || a.plugin.localeCompare(b.plugin))
}
