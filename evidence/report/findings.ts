/** The findings of several sources, counted over a report's period. */
import { readCleared } from '../journal/cleared.ts'
import { mergeLine } from '../journal/reader.ts'
import type { Finding } from '../journal/records.ts'
import { getOrCreate } from '../values.ts'
import { rankOf } from '../words.ts'
import type { MergedJournal } from './merged-journal.ts'
import type { Selection } from './selection.ts'
import type { Source } from './sources.ts'

export interface ReportFinding extends Finding {
  /** The sources that hold it. */
  sources: string[]
}

interface Occurrences {
  count: number
  time: number
  run: string
  sources: Set<string>
  /** A review covers the runs that its own source holds: clearing a finding on one machine leaves another's open. */
  runs: Map<string, { lastTime: number; reviewedAt: number }>
}

const byUrgency = (a: Finding, b: Finding): number =>
  Number(a.cleared) - Number(b.cleared) || rankOf(b.decision) - rankOf(a.decision) || b.lastTime - a.lastTime

/** Open findings first, then the strictest, then the latest. */
export function findingsIn(journal: MergedJournal, selection: Selection): ReportFinding[] {
  const inside = new Map<string, Finding>()
  // A repeat in the period can belong to a finding whose own line lies before it.
  const outside = new Map<string, Finding>()
  const occurrences = new Map<string, Occurrences>()
  const reviews = new Map<Source, Record<string, number>>()

  for (const { source, lines, copies } of journal.batches('findings')) {
    const cleared = getOrCreate(reviews, source, () => readCleared(source.state))
    for (const [index, line] of [...lines, ...copies].entries()) {
      const { id, time, run, count } = line
      const selected = selection.spans(line)
      mergeLine(selected ? inside : outside, line)
      if (!selected) continue
      const seen = getOrCreate(occurrences, id, () => ({ count: 0, time, run, sources: new Set(), runs: new Map() }))
      if (index < lines.length) seen.count += count
      if (time < seen.time) Object.assign(seen, { time, run })
      seen.sources.add(source.name)
      const ofRun = getOrCreate(seen.runs, run, () => ({ lastTime: 0, reviewedAt: -1 }))
      ofRun.lastTime = Math.max(ofRun.lastTime, time)
      if (Object.hasOwn(cleared, id)) ofRun.reviewedAt = Math.max(ofRun.reviewedAt, cleared[id] ?? 0)
    }
  }

  return [...occurrences]
    .flatMap(([id, { sources, runs, ...counted }]): ReportFinding[] => {
      const finding = inside.get(id) ?? outside.get(id)
      if (!finding || !selection.hasPlugin(finding.plugin)) return []
      const all = [...runs.values()]
      const lastTime = all.reduce((latest, each) => Math.max(latest, each.lastTime), 0)
      const cleared = all.every(each => each.reviewedAt >= each.lastTime)
      return [{ ...finding, ...counted, lastTime, cleared, sources: [...sources] }]
    })
    .sort(byUrgency)
}
