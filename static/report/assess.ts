/** From findings to the words that lead a report. */
import { createHash } from 'node:crypto'
import manifest from '../../package.json' with { type: 'json' }
import { highest, LAYERS, SCAN_FORMAT, SCAN_NOTICE, SEVERITIES, VERDICTS } from '../../evidence/scan-report.ts'
import type { Integration, Layer, ScanFinding, ScanReport, Severity } from '../../evidence/scan-report.ts'
import { plural } from '../../evidence/text.ts'
import type { Capability } from '../../evidence/words.ts'
import { SCAN_RULES, titleOfRule } from '../rules/catalogue.ts'
import { isLeading } from './findings.ts'
import { safeText } from './locator.ts'

/** Each of these alone makes the risk medium: the plugin can reach beyond DSH. */
export const POWERS: readonly Capability[] = [
  'network',
  'listen',
  'subprocess',
  'fs-write',
  'credentials',
  'dynamic-code',
  'native',
  'install-script',
]

const LAYER_OF: Record<Integration, Layer> = {
  tools: 'tool-registry',
  providers: 'models-providers',
  ui: 'ui',
  routes: 'ui',
  sessions: 'session-storage',
  storage: 'session-storage',
  workflow: 'workflow',
  runtime: 'runtime-core',
}

type Assessed =
  'format' | 'verdict' | 'recommendation' | 'priority' | 'summary' | 'risk' | 'layers' | 'scanner' | 'notice'
export type Observed = Omit<ScanReport, Assessed>

function riskOf(findings: ScanFinding[], floor: Severity): ScanReport['risk']['runtime'] {
  return {
    level: highest(SEVERITIES, [floor, ...findings.map(({ severity }) => severity)]),
    tags: [...new Set(findings.map(({ rule }) => rule))].sort(),
  }
}

function summarise({ findings, capabilities, error }: Observed): string {
  if (error !== undefined) return `It was not scanned. ${error}`
  const leading = findings.filter(isLeading).map(({ message }) => message)
  const reasons = [
    ...new Set(
      findings
        .filter(finding => finding.verdict !== 'pass' && !isLeading(finding))
        .map(({ rule }) => `${titleOfRule(rule)}.`),
    ),
  ]
  const powers = POWERS.filter(power => capabilities[power])
  const otherwise = powers.length
    ? `No sign of harm. Its host code can use: ${powers.join(', ')}.`
    : 'No sign of harm, and its host code uses no network, process, file write or credential.'
  const more = reasons.length > 3 ? [`And ${plural(reasons.length - 3, 'other reason')}.`] : []
  return [...leading, ...(reasons.length ? [...reasons.slice(0, 3), ...more] : [otherwise])].join(' ')
}

export function assess(observed: Observed): ScanReport {
  const { target, findings, capabilities, integrations, coverage, ...rest } = observed
  const verdict = highest(VERDICTS, [coverage.complete ? 'pass' : 'warn', ...findings.map(finding => finding.verdict)])
  const floor = !coverage.complete ? 'high' : POWERS.some(power => capabilities[power]) ? 'medium' : 'low'
  const risk = {
    runtime: riskOf(
      findings.filter(({ runtime }) => runtime),
      floor,
    ),
    repository: riskOf(findings, floor),
  }
  const { level } = risk.runtime
  const byRisk = {
    low: 'safe-to-try',
    medium: 'test-in-isolated-profile',
    high: 'sandbox-only',
    critical: 'expert-review-required',
  } as const
  const layers = Object.keys(integrations).map(integration => LAYER_OF[integration as Integration])
  return {
    format: SCAN_FORMAT,
    target: safeText(target, 1000),
    verdict,
    recommendation:
      verdict === 'block' ? 'avoid-on-primary-machine' : coverage.complete ? byRisk[level] : 'expert-review-required',
    priority:
      level === 'critical'
        ? 'urgent'
        : level === 'high'
          ? 'high'
          : verdict === 'warn' || risk.repository.level === 'critical'
            ? 'elevated'
            : 'routine',
    summary: summarise(observed),
    risk,
    capabilities,
    integrations,
    layers: LAYERS.filter(layer => layers.includes(layer)),
    findings,
    coverage,
    ...rest,
    scanner: {
      version: manifest.version,
      rules: createHash('sha256').update(JSON.stringify(SCAN_RULES)).digest('hex').slice(0, 12),
    },
    notice: SCAN_NOTICE,
  }
}

/** The report of a target that could not be scanned. It is never a pass. */
export function failedReport(target: string, error: string): ScanReport {
  return assess({
    target,
    error: safeText(error, 500),
    identity: {},
    detection: { kinds: [], confidence: 'none', signals: [] },
    capabilities: {},
    integrations: {},
    destinations: [],
    rows: [],
    findings: [],
    dependencies: [],
    coverage: { complete: false, found: 0, read: 0, skipped: 0, roles: {}, gaps: [] },
    diagnostics: [],
  })
}
