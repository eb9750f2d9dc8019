/** The findings of several sources, counted over a report's period. */
import { readCleared } from '../journal/cleared.ts'
import { mergeLine } from '../journal/reader.ts'
import type { Finding } from '../journal/records.ts'
import { getOrCreate } from '../values.ts'
import { rankOf } from '../words.ts'
import type { MergedJournal } from './merged-journal.ts'
import type { Selection } from './selection.ts'

export interface ReportFinding extends Finding {
  /** The sources that hold it. */
  sources: readonly string[]
}

/** A review covers the runs that its own source holds: clearing a finding on one machine leaves another's open. */
type Reviews = Map<string, { lastTime: number; reviewedAt: number }>

type Occurrences = Pick<ReportFinding, 'count' | 'time' | 'lastTime' | 'run' | 'sources'>

const byUrgency = (a: Finding, b: Finding): number =>
  Number(a.cleared) - Number(b.cleared) || rankOf(b.decision) - rankOf(a.decision) || b.lastTime - a.lastTime

/** Open findings first, then the strictest, then the latest. */
export function findingsIn(journal: MergedJournal, selection: Selection): ReportFinding[] {
  const inside = new Map<string, Finding>()
  // A repeat in the period can belong to a finding whose own line lies before it.
  const outside = new Map<string, Finding>()
  const occurrences = new Map<string, Occurrences>()
  const clearedIn = new Map(journal.sources.map(source => [source, readCleared(source.state)]))
  const reviewed = new Set([...clearedIn.values()].flatMap(Object.keys))
  const reviews = new Map<string, Reviews>()

  for (const { source, lines, copies } of journal.batches('findings')) {
    const cleared = clearedIn.get(source) ?? {}
    const sources = [source.name]
    for (const [index, line] of [...lines, ...copies].entries()) {
      if (line.type === 'finding' && !selection.hasPlugin(line.plugin)) continue
      const { id, time, run, count } = line
      const selected = selection.spans(line)
      mergeLine(selected ? inside : outside, line)
      if (!selected) continue
      const seen = getOrCreate(occurrences, id, () => ({ count: 0, time, lastTime: time, run, sources }))
      if (index < lines.length) seen.count += count
      if (time < seen.time) Object.assign(seen, { time, run })
      seen.lastTime = Math.max(seen.lastTime, time)
      if (!seen.sources.includes(source.name)) seen.sources = [...seen.sources, source.name]
      if (!reviewed.has(id)) continue
      const runs = getOrCreate(reviews, id, (): Reviews => new Map())
      const ofRun = getOrCreate(runs, run, () => ({ lastTime: 0, reviewedAt: -1 }))
      ofRun.lastTime = Math.max(ofRun.lastTime, time)
      if (Object.hasOwn(cleared, id)) ofRun.reviewedAt = Math.max(ofRun.reviewedAt, cleared[id] ?? 0)
    }
  }

  const findings: ReportFinding[] = []
  for (const [id, counted] of occurrences) {
    const finding = inside.get(id) ?? outside.get(id)
    if (!finding) continue
    const runs = reviews.get(id)
    finding.cleared = runs !== undefined && [...runs.values()].every(each => each.reviewedAt >= each.lastTime)
    findings.push(Object.assign(finding, counted))
  }
  return findings.sort(byUrgency)
}
