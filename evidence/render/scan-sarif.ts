/** Scan reports as SARIF 2.1.0, a run for each target. */
import type { Location, Log, Result, Run } from 'sarif'
import { outcomeOf, type ScanFinding, type ScanReport } from '../scan-report.ts'
import { PACKAGE_NAME } from '../words.ts'

const LEVELS = { pass: 'note', warn: 'warning', block: 'error' } as const

/** In a SARIF message, brackets make a link and braces a placeholder. */
const message = (text: string): { text: string } => ({
  text: text.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&'),
})

function locationOf(folder: string, { file, line }: { file: string; line: number }, snippet?: string): Location {
  const uri = (folder + file).toWellFormed().split('/').map(encodeURIComponent).join('/')
  return {
    physicalLocation: {
      artifactLocation: { uri },
      region: { startLine: line, snippet: snippet ? { text: snippet } : undefined },
    },
  }
}

function resultOf(folder: string, finding: ScanFinding): Result {
  const { rule, verdict, severity, role, runtime, count, path } = finding
  const steps = path?.map(step => ({ location: { ...locationOf(folder, step), message: message(step.step) } }))
  return {
    ruleId: rule,
    level: LEVELS[verdict],
    message: message(finding.message),
    locations: [locationOf(folder, finding, finding.snippet)],
    occurrenceCount: count,
    codeFlows: steps && [{ threadFlows: [{ locations: steps }] }],
    properties: { severity, role, runtime },
  }
}

function runOf(report: ScanReport, titleOf: (rule: string) => string): Run {
  const { target, recommendation, priority, capabilities, layers, destinations, notice, coverage, error } = report
  const results = [
    ...report.findings.map(finding => resultOf('', finding)),
    ...report.dependencies.flatMap(({ name, findings }) =>
      findings.map(finding => resultOf(`node_modules/${name}/`, finding)),
    ),
  ]
  const rules = [...new Set(results.map(({ ruleId }) => ruleId as string))].map(id => ({
    id,
    shortDescription: message(titleOf(id)),
  }))
  const troubles = [
    ...(error === undefined ? [] : [error]),
    ...coverage.gaps.filter(({ canRun }) => canRun).map(gap => `${gap.file}: ${gap.detail}`),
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
    tool: { driver: { name: PACKAGE_NAME, version: report.scanner.version, rules } },
    invocations: [
      {
        executionSuccessful: coverage.complete,
        toolExecutionNotifications: troubles.map(text => ({ level: 'error', message: message(text) })),
      },
    ],
    results,
  }
}

export function asSarif(reports: readonly ScanReport[], titleOf: (rule: string) => string): Log {
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: reports.map(report => runOf(report, titleOf)),
  }
}
