/** What the model is told of a scan: our own words, counts and hashes, and never a character of the package. */
import { outcomeOf, SCAN_NOTICE, type Changes, type Comparison, type ScanReport } from '../scan-report.ts'
import { plural } from '../text.ts'
import { totalsLine } from './scan-document.ts'

export const BRIEF_NOTICE = `The package's own text is left out on purpose. ${SCAN_NOTICE}`

const list = (names: readonly string[]): string => [...new Set(names)].join(', ') || 'none'

export function reportBrief(report: ScanReport, id: string): string {
  const { risk, findings, coverage, dependencies, scanner } = report
  const rules = (verdict: string): string =>
    list(findings.filter(finding => finding.runtime && finding.verdict === verdict).map(({ rule }) => rule))
  return [
    `Verdict: ${outcomeOf(report)}. Recommendation: ${report.recommendation}. Review priority: ${report.priority}.`,
    `Risk: ${risk.runtime.level} at runtime, ${risk.repository.level} in the whole repository.`,
    `Capabilities: ${list(Object.keys(report.capabilities))}. Layers: ${list(report.layers)}. ${plural(report.destinations.length, 'fixed destination')}.`,
    `Blocking: ${rules('block')}. Warnings: ${rules('warn')}. Notes: ${rules('pass')}.`,
    `Coverage: ${coverage.complete ? 'complete' : 'incomplete'}, ${coverage.read} of ${plural(coverage.found, 'file')} read; ${dependencies.filter(({ scanned }) => scanned).length} of ${dependencies.length} dependencies scanned.`,
    `Report ${id}, artifact sha256 ${report.identity.hash}, scanner ${scanner.version}, rules ${scanner.rules}.`,
  ].join('\n')
}

export function batchBrief(reports: readonly ScanReport[], briefs: readonly string[]): string {
  return [totalsLine(reports), ...briefs.map((brief, index) => `Target ${index + 1}:\n${brief}`)].join('\n\n')
}

export function comparisonBrief({ result, risk, reasons, added, removed }: Comparison): string {
  const changes = ({ capabilities, layers, tags, findings, destinations, dependencies }: Changes): string =>
    `capabilities: ${list(capabilities)}; layers: ${list(layers)}; rules: ${list([...tags, ...findings.map(({ rule }) => rule)])}; destinations: ${destinations.length}; dependencies: ${dependencies.length}`
  return [
    `Result: ${result}. Risk: ${risk}.`,
    ...reasons,
    `Added ${changes(added)}.`,
    `Removed ${changes(removed)}.`,
  ].join('\n')
}
