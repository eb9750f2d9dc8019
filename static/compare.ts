/** What an update changes. */
import { SCAN_FORMAT, SCAN_NOTICE, SEVERITIES, VERDICTS } from '../evidence/scan-report.ts'
import type { Changes, ComparedSide, Comparison, ScanFinding, ScanReport } from '../evidence/scan-report.ts'
import { UserError } from '../evidence/words.ts'
import { POWERS } from './report/assess.ts'
import { savedReport } from './saved.ts'
import { Scanner } from './scanner.ts'
import type { ScanRequest } from './sources/target.ts'

/** A finding is the same one wherever it moves: bundlers rename files with every build. */
const keyOf = ({ rule, runtime, message }: ScanFinding): string => `${rule}:${runtime}:${message}`

/** What `report` has and `other` lacks. */
function onlyIn(report: ScanReport, other: ScanReport): Changes {
  const extra = (pick: (side: ScanReport) => string[]): string[] =>
    [...new Set(pick(report))].filter(name => !pick(other).includes(name))
  const known = new Set(other.findings.map(keyOf))
  return {
    capabilities: extra(side => Object.keys(side.capabilities)),
    integrations: extra(side => Object.keys(side.integrations)),
    layers: extra(side => side.layers),
    tags: extra(side => side.risk.runtime.tags),
    destinations: extra(side => side.destinations.map(({ host }) => host)),
    dependencies: extra(side => side.dependencies.map(({ name }) => name)),
    findings: report.findings.filter(finding => !known.has(keyOf(finding))),
  }
}

const sideOf = ({ target, identity, verdict, risk, coverage }: ScanReport): ComparedSide => ({
  target,
  identity,
  verdict,
  risk: risk.runtime.level,
  complete: coverage.complete,
})

/** @throws UserError where either side could not be scanned. */
export function compareReports(before: ScanReport, after: ScanReport): Comparison {
  for (const { target, error } of [before, after]) if (error !== undefined) throw new UserError(`${target}: ${error}`)
  const [added, removed] = [onlyIn(after, before), onlyIn(before, after)]
  const rise = SEVERITIES.indexOf(after.risk.runtime.level) - SEVERITIES.indexOf(before.risk.runtime.level)
  const reasons = [
    before.identity.name !== after.identity.name && 'The two are not the same package by name.',
    before.identity.repository !== after.identity.repository && 'The package names another repository.',
    before.scanner.rules !== after.scanner.rules && 'The two were scanned under different rules.',
    !(before.coverage.complete && after.coverage.complete) && 'A scan is incomplete, so a change may be hidden.',
    rise > 0 && 'The runtime risk is higher.',
    VERDICTS.indexOf(after.verdict) > VERDICTS.indexOf(before.verdict) && 'The verdict is worse.',
    POWERS.some(power => added.capabilities.includes(power)) && 'It gains a capability that reaches beyond DSH.',
    added.destinations.length > 0 && 'It contacts a new host.',
    added.findings.some(({ verdict }) => verdict !== 'pass') && 'It has a new warning or blocking finding.',
  ].filter(reason => reason !== false)
  const hasChanges = [added, removed].some(changes => Object.values(changes).some((list: unknown[]) => list.length > 0))
  const unchanged = before.identity.hash === after.identity.hash ? 'unchanged-artifact' : 'no-security-signal-change'
  return {
    format: SCAN_FORMAT,
    result: reasons.length ? 'review-required' : hasChanges ? 'security-signals-changed' : unchanged,
    reasons,
    risk: rise > 0 ? 'increased' : rise < 0 ? 'decreased' : 'unchanged',
    before: sideOf(before),
    after: sideOf(after),
    added,
    removed,
    notice: SCAN_NOTICE,
  }
}

/** The reports of two targets, either of which may be a saved report. */
export async function reportsToCompare(
  before: ScanRequest,
  after: ScanRequest,
  signal?: AbortSignal,
): Promise<[ScanReport, ScanReport]> {
  const scanner = new Scanner()
  const reportOf = async (request: ScanRequest): Promise<ScanReport> =>
    savedReport(request) ?? scanner.scan(request, signal)
  try {
    return [await reportOf(before), await reportOf(after)]
  } finally {
    scanner.close()
  }
}

export async function compareTargets(before: ScanRequest, after: ScanRequest): Promise<Comparison> {
  return compareReports(...(await reportsToCompare(before, after)))
}
