/** What a scan's report says and in which order, apart from how any format writes it. */
import { outcomeOf, SCAN_NOTICE, totalsOf } from '../scan-report.ts'
import type { Changes, Comparison, ScanEvidence, ScanFinding, ScanReport } from '../scan-report.ts'
import { plural } from '../text.ts'
import { type Block, facts, section } from './blocks.ts'

export type { Block }

const ADVICE: Record<ScanReport['recommendation'], string> = {
  'safe-to-try': 'nothing found stands against trying it',
  'test-in-isolated-profile': 'try it in a profile of its own first',
  'sandbox-only': 'run it only where it can reach nothing of value',
  'expert-review-required': 'have the code read before anyone installs it',
  'avoid-on-primary-machine': 'do not install it',
}
const MAX_PLACES = 3

const at = ({ file, line }: { file: string; line: number }): string => `${file}:${line}`

function evidenceRows(uses: Partial<Record<string, ScanEvidence[]>>): Block[] {
  return facts(
    Object.entries(uses).map(([name, evidence = []]) => {
      const places = evidence
        .slice(0, MAX_PLACES)
        .map(use => `${use.detail} (${at(use)}${use.library ? `, bundled ${use.library}` : ''})`)
      return [name, [...places, ...(evidence.length > MAX_PLACES ? ['…'] : [])].join(', ')]
    }),
  )
}

function findingBlock(finding: ScanFinding): Block {
  const { rule, severity, verdict, message, snippet, count, role, library, generated, path = [] } = finding
  const notes = [role, library && `bundled ${library}`, generated && 'generated', count > 1 && plural(count, 'time')]
  return {
    kind: 'finding',
    tone: verdict,
    title: `${verdict === 'pass' ? 'note' : verdict} ${rule} (${severity}) ${at(finding)} [${notes.filter(Boolean).join(', ')}]`,
    message,
    code: snippet,
    steps: path.map(step => `${at(step)} ${step.step}`),
  }
}

function dependencyBlocks({ dependencies }: ScanReport): Block[] {
  return [
    ...facts(
      dependencies.map(({ name, version, scanned, complete, verdict, capabilities }) => [
        `${name} ${version}`,
        scanned ? [complete ? verdict : 'incomplete', ...Object.keys(capabilities)].join(', ') : 'not scanned',
      ]),
    ),
    ...dependencies.flatMap(({ name, findings }) =>
      findings.map(finding => findingBlock({ ...finding, file: `${name}/${finding.file}` })),
    ),
  ]
}

/** With `brief`, findings in files that do not run are counted and not listed. */
function reportBlocks(report: ScanReport, brief: boolean): Block[] {
  const { identity, risk, coverage, detection, source, findings } = report
  const outcome = outcomeOf(report)
  const name = identity.name ? [identity.name, identity.version].filter(Boolean).join('@') : report.target
  const opening: Block[] = [
    { kind: 'title', tone: outcome, text: `${outcome.toUpperCase()} ${name}` },
    { kind: 'paragraph', text: report.summary },
  ]
  if (outcome === 'error') return opening
  const idle = findings.filter(({ runtime }) => !runtime)
  const counted: Block = { kind: 'paragraph', text: `${plural(idle.length, 'finding')}. The other formats list them.` }
  const roles = Object.entries(coverage.roles).map(([role, count]) => `${count} ${role}`)
  return [
    ...opening,
    ...facts([
      ['Recommendation', `${report.recommendation}: ${ADVICE[report.recommendation]}`],
      ['Review priority', report.priority],
      ['Risk', `${risk.runtime.level} in what can run, ${risk.repository.level} in the whole repository`],
    ]),
    ...section('Capabilities', evidenceRows(report.capabilities)),
    ...section('Impact layers', [
      ...facts([['layers', report.layers.join(', ')]]),
      ...evidenceRows(report.integrations),
    ]),
    ...section(
      'Destinations',
      facts(
        report.destinations.map(to => [to.host, `${to.encrypted ? 'encrypted' : 'cleartext'}, ${to.role} (${at(to)})`]),
      ),
    ),
    ...section('Findings', findings.filter(({ runtime }) => runtime).map(findingBlock)),
    ...section('In files that do not run', brief && idle.length ? [counted] : idle.map(findingBlock)),
    ...section('Dependencies', dependencyBlocks(report)),
    ...section(
      'Coverage',
      facts([
        [
          coverage.complete ? 'complete' : 'incomplete',
          `${coverage.read} of ${plural(coverage.found, 'file')} read: ${roles.join(', ')}`,
        ],
        ...coverage.gaps.map((gap): [string, string] => [
          gap.reason,
          `${gap.file}: ${gap.detail}${gap.canRun ? '' : ' (does not run)'}`,
        ]),
        ...report.diagnostics.map((text): [string, string] => ['note', text]),
      ]),
    ),
    ...section(
      'Package',
      facts([
        ['target', report.target],
        ['source', [source?.kind, source?.revision].filter(Boolean).join(' ')],
        ['repository', identity.repository],
        ['recognised as', `${detection.kinds.join(', ') || 'no DSH package'} (confidence ${detection.confidence})`],
        ['rows', report.rows.map(row => `${row.action} ${row.id ?? row.name}`).join(', ')],
        ['sha256', identity.hash],
        ['scanner', `${report.scanner.version}, rules ${report.scanner.rules}`],
      ]),
    ),
  ]
}

export function totalsLine(reports: readonly ScanReport[]): string {
  const { targets, outcomes, highestRisk } = totalsOf(reports)
  const counts = Object.entries(outcomes).flatMap(([outcome, count]) => (count ? `${count} ${outcome}` : []))
  return `${plural(targets, 'target')}: ${counts.join(', ') || 'nothing to scan'}. Highest runtime risk: ${highestRisk.runtime}.`
}

export function scanDocument(reports: readonly ScanReport[], brief = false): Block[] {
  const totals: Block[] = reports.length === 1 ? [] : [{ kind: 'paragraph', text: totalsLine(reports) }]
  return [
    ...totals,
    ...reports.flatMap(report => reportBlocks(report, brief)),
    { kind: 'paragraph', text: SCAN_NOTICE },
  ]
}

function changeBlocks({ findings, ...lists }: Changes): Block[] {
  return [
    ...facts(Object.entries(lists).map(([label, names]) => [label, names.join(', ')])),
    ...findings.map(findingBlock),
  ]
}

export function comparisonDocument({ result, reasons, risk, before, after, added, removed }: Comparison): Block[] {
  const side = ({ target, identity, verdict, complete }: Comparison['before']): string =>
    `${identity.name ?? target} ${identity.version ?? ''} (${complete ? verdict : 'incomplete'})`
  return [
    { kind: 'title', tone: result === 'review-required' ? 'warn' : 'pass', text: result.toUpperCase() },
    ...reasons.map((text): Block => ({ kind: 'paragraph', text })),
    ...facts([
      ['Before', side(before)],
      ['After', side(after)],
      ['Risk', risk === 'unchanged' ? `unchanged at ${after.risk}` : `${risk} from ${before.risk} to ${after.risk}`],
    ]),
    ...section('The update adds', changeBlocks(added)),
    ...section('The update removes', changeBlocks(removed)),
    { kind: 'paragraph', text: SCAN_NOTICE },
  ]
}
