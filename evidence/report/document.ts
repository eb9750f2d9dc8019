/** What an audit report tells a person, and in which order. */
import { type Block, type Cell, facts, section, table } from '../render/blocks.ts'
import { isoTime } from '../render/iso-time.ts'
import { verdictWord } from '../render/journal.ts'
import { troublesOf } from '../render/status.ts'
import { CONTRACTS } from '../render/summary.ts'
import type { Outcome } from '../scan-report.ts'
import { clip, plural } from '../text.ts'
import { groupBy } from '../values.ts'
import { type Decision, KINDS } from '../words.ts'
import type { ReportFinding } from './findings.ts'
import type { Digest, Run } from './survey.ts'
import { gapsIn, outcomeWord } from './wording.ts'

const TONES: Record<Decision, Outcome> = { allow: 'pass', warn: 'warn', require_approval: 'warn', block: 'block' }
const EVIDENCE_LABELS: Record<string, string> = {
  source: 'from',
  site: 'called at',
  scan: 'its scan',
  allow: 'to allow',
}
const MAX_ROWS = 50
const MAX_TARGET = 160
const FINDINGS_AT_ONCE = 50

const when = (time: number): string => `${isoTime(time).slice(0, -5).replace('T', ' ')} UTC`
const paragraph = (text: string): Block => ({ kind: 'paragraph', text })

function firstRows(head: string[], rows: Cell[][], total: number = rows.length): Block[] {
  const more = total - MAX_ROWS
  return [
    ...table(head, rows.slice(0, MAX_ROWS)),
    ...(more > 0 ? [paragraph(`And ${plural(more, 'more row')}. The JSON and CSV reports hold every call.`)] : []),
  ]
}

function title(digest: Digest): Block {
  const { worst, period, findings, rulings } = digest
  const open = findings.filter(({ cleared }) => !cleared).length
  const ruled = rulings.reduce((sum, { count }) => sum + count, 0)
  const parts = [open > 0 && plural(open, 'open finding'), ruled > 0 && plural(ruled, 'flagged tool call')]
  if (worst !== 'allow') return { kind: 'title', tone: TONES[worst], text: parts.filter(Boolean).join(' and ') }
  if (!period) return { kind: 'title', tone: 'incomplete', text: 'Nothing is recorded' }
  return gapsIn(digest).length > 0
    ? { kind: 'title', tone: 'incomplete', text: 'No open findings, but the record has gaps' }
    : { kind: 'title', tone: 'pass', text: 'No open findings' }
}

function overview({ filter, period, totals, plugins, findings, timeline }: Digest): Block[] {
  const { since, until, plugin, session } = filter
  const limits = [
    since !== undefined && `since ${when(since)}`,
    until !== undefined && `until ${when(until)}`,
    plugin !== undefined && `plugin ${plugin}`,
    session !== undefined && `session ${session}`,
  ].filter(Boolean)
  const scope = [
    ...(period ? [`From ${when(period.from)} to ${when(period.to)}.`] : []),
    ...(limits.length > 0 ? [`Filter: ${limits.join(', ')}.`] : []),
  ]
  const figures: Block = {
    kind: 'figures',
    items: [
      ['Findings', totals.findings],
      ['Blocked', findings.filter(({ enforced }) => enforced).length],
      ['Plugins', plugins.length],
      ['Events', totals.events],
      ['Tool decisions', Object.values(totals.decisions).reduce((sum, count) => sum + count)],
    ],
  }
  const bars = timeline.map(({ time, calls, marked }) => ({
    label: `${when(time)}: ${plural(calls, 'call')}${marked > 0 ? `, ${marked} flagged` : ''}`,
    size: calls,
    marked: marked > 0,
  }))
  const chart: Block = { kind: 'chart', caption: `${plural(totals.calls, 'call')} by plugins over the period`, bars }
  return [...(scope.length > 0 ? [paragraph(scope.join(' '))] : []), figures, ...(bars.length > 0 ? [chart] : [])]
}

function findingBlock(finding: ReportFinding, merged: boolean): Block {
  const { id, plugin, rule, target, count, time, lastTime, cleared, sources } = finding
  const { summary, allow, ...evidence } = finding.evidence
  const rows = {
    target,
    ...evidence,
    when: count > 1 ? `${plural(count, 'time')}, from ${when(time)} to ${when(lastTime)}` : when(time),
    sources: merged ? sources.join(', ') : undefined,
    id,
    allow,
  }
  return {
    kind: 'finding',
    tone: cleared ? 'pass' : TONES[finding.decision],
    title: `${verdictWord(finding)} ${rule}: ${plugin}`,
    message: `${plugin} ${summary}`,
    code: '',
    steps: [],
    rows: Object.entries(rows).flatMap(([key, text]) => (text ? [[EVIDENCE_LABELS[key] ?? key, text]] : [])),
  }
}

function pluginBlocks({ plugin, did, shed, blindSpot, findings, ...standing }: Digest['plugins'][number]): Block[] {
  const { level, why = [], scan, contract } = standing
  const doings = KINDS.flatMap((kind): [string, string, string[]][] => {
    const doing = did[kind]
    if (!doing) return []
    const targets = doing.targets.map(target => clip(target, MAX_TARGET))
    return [[kind, plural(doing.calls, 'call'), doing.more ? [...targets, '…'] : targets]]
  })
  return [
    { kind: 'subheading', text: plugin },
    ...facts([
      level
        ? ['standing', why.length > 0 ? `${level} (${why.map(({ text }) => text).join('; ')})` : level]
        : ['open findings', [...new Set(findings.map(({ rule }) => rule))].join(', ')],
      [
        'can use',
        scan && `${scan.can.join(', ') || 'nothing outside DSH'}${scan.complete ? '' : ' (incomplete scan)'}`,
      ],
      ['contract', contract && CONTRACTS[contract]],
      ...doings,
      ['shed', shed > 0 ? `${plural(shed, 'call')} in a flood got no event` : undefined],
      ['blind spot', blindSpot ? 'it loads a native addon, whose own I/O cannot be seen' : undefined],
    ]),
  ]
}

function contactRows({ contacts, findings }: Digest): Cell[][] {
  const about = groupBy(findings, ({ plugin }) => plugin)
  return contacts.slice(0, MAX_ROWS).map(({ plugin, host, calls }) => {
    const rulings = about
      .get(plugin)
      ?.filter(({ target }) => target === host)
      .map(({ rule, enforced }) => (enforced ? `${rule} (blocked)` : rule))
    return [plugin, host, calls, [...new Set(rulings)].join(', ')]
  })
}

function coverageRows(runs: readonly Run[]): Cell[][] {
  const cells = ({ source, profile, mode, coverage }: Run): string[] => [source, profile ?? '', mode, coverage]
  return [...groupBy(runs, run => JSON.stringify(cells(run))).values()].map(alike => [
    ...cells(alike[0] as Run),
    alike.length,
  ])
}

function* blocksOf(digest: Digest): Generator<Block> {
  const { findings, rulings, contacts, plugins, runs, sources } = digest
  function* findingsUnder(heading: string, cleared: boolean): Generator<Block> {
    const chosen = findings.filter(each => each.cleared === cleared)
    if (chosen.length > 0) yield { kind: 'heading', text: heading }
    for (const finding of chosen) yield findingBlock(finding, sources.length > 1)
  }

  yield title(digest)
  yield* overview(digest)
  yield* section('Gaps in the record', gapsIn(digest).map(paragraph))
  yield* findingsUnder('Findings', false)
  yield* section(
    'Tool calls',
    firstRows(
      ['Outcome', 'Tool', 'Owner', 'Rule', 'Calls', 'Reason'],
      rulings.map(each => [outcomeWord(each), each.tool, each.owner, each.rule, each.count, each.reason ?? '']),
    ),
  )
  yield* section(
    'Destinations',
    firstRows(['Plugin', 'Host', 'Calls', 'Findings'], contactRows(digest), contacts.length),
  )
  yield* section('Plugins', plugins.flatMap(pluginBlocks))
  yield* findingsUnder('Cleared findings', true)
  yield* section('Coverage', [
    ...table(['Source', 'Profile', 'Mode', 'Coverage', 'Runs'], coverageRows(runs)),
    ...[...new Set(runs.flatMap(troublesOf))].map(trouble => paragraph(`Trouble: ${trouble}`)),
  ])
  yield* section(
    'Sources',
    table(
      ['Source', 'Lines', 'Duplicates', 'Damaged', 'From a later release'],
      sources.map(({ name, lines, duplicates, damaged, newer }) => [name, lines, duplicates, damaged, newer]),
    ),
  )
}

/** The document in parts that end after a finding, so that no more than one is in memory. */
export function* reportDocument(digest: Digest): Generator<Block[]> {
  let part: Block[] = []
  for (const block of blocksOf(digest)) {
    if (part.length >= FINDINGS_AT_ONCE && part.at(-1)?.kind === 'finding') {
      yield part
      part = []
    }
    part.push(block)
  }
  yield part
}
