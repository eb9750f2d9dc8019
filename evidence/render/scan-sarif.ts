/** Scan reports as SARIF 2.1.0, a run for each target. */
import type { Location, Log, Result, Run } from 'sarif'
import { outcomeOf, type ScanFinding, type ScanReport } from '../scan-report.ts'
import { locationOf, message, sarifLog, sarifRun } from './sarif.ts'

const LEVELS = { pass: 'note', warn: 'warning', block: 'error' } as const
const HELP = 'Found by reading the package, without running it. "stakeout scan" shows the evidence.'

function resultOf(folder: string, finding: ScanFinding): Result {
  const { rule, verdict, severity, role, runtime, count, path } = finding
  const at = ({ file, line }: { file: string; line: number }, snippet?: string): Location =>
    locationOf({ file: folder + file, line }, { snippet })
  const steps = path?.map(step => ({ location: { ...at(step), message: message(step.step) } }))
  return {
    ruleId: rule,
    level: LEVELS[verdict],
    message: message(finding.message),
    locations: [at(finding, finding.snippet)],
    occurrenceCount: count,
    codeFlows: steps?.length ? [{ threadFlows: [{ locations: steps }] }] : undefined,
    properties: { severity, role, runtime },
  }
}

function runOf(report: ScanReport, category: string, titleOf: (rule: string) => string): Run {
  const { target, recommendation, priority, capabilities, layers, destinations, notice, coverage, error } = report
  const results = [
    ...report.findings.map(finding => resultOf('', finding)),
    ...report.dependencies.flatMap(({ name, findings }) =>
      findings.map(finding => resultOf(`node_modules/${name}/`, finding)),
    ),
  ]
  return {
    properties: {
      target,
      verdict: outcomeOf(report),
      recommendation,
      priority,
      capabilities: Object.keys(capabilities),
      layers,
      hosts: destinations.map(({ host }) => host),
      notice,
    },
    ...sarifRun({
      category,
      version: report.scanner.version,
      results: error === undefined ? results : undefined,
      ruleFacts: rule => ({ title: titleOf(rule), help: HELP }),
      successful: coverage.complete,
      troubles: [
        ...(error === undefined ? [] : [error]),
        ...coverage.gaps.filter(({ canRun }) => canRun).map(gap => `${gap.file}: ${gap.detail}`),
      ],
    }),
  }
}

export function asSarif(reports: readonly ScanReport[], titleOf: (rule: string) => string): Log {
  // A package's name outlasts its version, so that an update's results replace the earlier ones.
  const uses = new Map<string, number>()
  const runs = reports.map(report => {
    const name = report.identity.name ?? report.target
    const use = (uses.get(name) ?? 0) + 1
    uses.set(name, use)
    return runOf(report, `scan/${encodeURIComponent(name.toWellFormed())}${use > 1 ? `/${use}` : ''}`, titleOf)
  })
  return sarifLog(runs)
}
