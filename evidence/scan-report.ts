/** The stored form of a static scan, and of the comparison of two. */
import * as z from 'zod/mini'
import { CAPABILITIES } from './words.ts'

export const SCAN_FORMAT = 1
export const SCAN_NOTICE = 'A scan is a decision aid, not a certificate: it reads code and cannot prove it harmless.'

/** These four are in rising order. */
export const VERDICTS = ['pass', 'warn', 'block'] as const
export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const
export const PRIORITIES = ['routine', 'elevated', 'high', 'urgent'] as const
export const RECOMMENDATIONS = [
  'safe-to-try',
  'test-in-isolated-profile',
  'sandbox-only',
  'expert-review-required',
  'avoid-on-primary-machine',
] as const

/** What a file is to the plugin, for those that installing or loading the plugin puts to work. */
export const RUNTIME_ROLES = ['host', 'install', 'child', 'browser', 'patch', 'instructions', 'data'] as const
export const ROLES = [...RUNTIME_ROLES, 'command', 'test', 'document', 'unreached'] as const
export const INTEGRATIONS = [
  'tools',
  'providers',
  'ui',
  'routes',
  'sessions',
  'storage',
  'workflow',
  'runtime',
] as const
export const LAYERS = [
  'ui',
  'tool-registry',
  'workflow',
  'models-providers',
  'session-storage',
  'runtime-core',
] as const
export const GAPS = [
  'truncated',
  'oversized',
  'unreadable',
  'unparsable',
  'outside-target',
  'missing',
  'too-complex',
  'dependency',
] as const

export type Verdict = (typeof VERDICTS)[number]
export type Severity = (typeof SEVERITIES)[number]
export type Role = (typeof ROLES)[number]
export type Integration = (typeof INTEGRATIONS)[number]
export type Layer = (typeof LAYERS)[number]

const text = z.string()
const maybeText = z.optional(text)
const count = z.int()
const place = { file: text, line: count }

const evidence = z.object({ ...place, detail: text, library: maybeText })
const capabilities = z.partialRecord(z.enum(CAPABILITIES), z.array(evidence))
const risk = z.object({ level: z.enum(SEVERITIES), tags: z.array(text) })
const gap = z.object({ file: text, reason: z.enum(GAPS), detail: text, canRun: z.boolean() })

const finding = z.object({
  rule: text,
  severity: z.enum(SEVERITIES),
  /** What this finding alone makes of the verdict. */
  verdict: z.enum(VERDICTS),
  message: text,
  ...place,
  snippet: text,
  /** How often the rule says the same of this file. */
  count,
  role: z.enum(ROLES),
  runtime: z.boolean(),
  generated: z.boolean(),
  library: maybeText,
  /** From a value's source to its sink. */
  path: z.optional(z.array(z.object({ ...place, step: text }))),
})

const dependency = z.object({
  name: text,
  /** The installed version, or the requested one where it is not installed. */
  version: text,
  scanned: z.boolean(),
  complete: z.boolean(),
  verdict: z.optional(z.enum(VERDICTS)),
  capabilities,
  findings: z.array(finding),
})

const row = z.object({ ...place, action: z.enum(['entry', 'insert', 'replace']), id: maybeText, name: maybeText })

export const scanReportSchema = z.object({
  format: z.literal(SCAN_FORMAT),
  target: text,
  verdict: z.enum(VERDICTS),
  recommendation: z.enum(RECOMMENDATIONS),
  priority: z.enum(PRIORITIES),
  summary: text,
  /** Why the target could not be scanned at all. */
  error: maybeText,
  identity: z.object({
    name: maybeText,
    version: maybeText,
    description: maybeText,
    license: maybeText,
    repository: maybeText,
    /** SHA-256 over every file's path and bytes. */
    hash: maybeText,
  }),
  source: z.optional(z.object({ kind: z.enum(['folder', 'tarball', 'npm', 'git', 'code']), revision: maybeText })),
  detection: z.object({
    kinds: z.array(z.enum(['bundle', 'profile', 'client', 'cordis'])),
    confidence: z.enum(['none', 'low', 'medium', 'high']),
    signals: z.array(text),
  }),
  risk: z.object({ runtime: risk, repository: risk }),
  capabilities,
  integrations: z.partialRecord(z.enum(INTEGRATIONS), z.array(evidence)),
  layers: z.array(z.enum(LAYERS)),
  destinations: z.array(z.object({ host: text, encrypted: z.boolean(), role: z.enum(ROLES), ...place })),
  rows: z.array(row),
  findings: z.array(finding),
  dependencies: z.array(dependency),
  coverage: z.object({
    complete: z.boolean(),
    found: count,
    read: count,
    skipped: count,
    roles: z.partialRecord(z.enum(ROLES), count),
    gaps: z.array(gap),
  }),
  diagnostics: z.array(text),
  scanner: z.object({ version: text, rules: text }),
  notice: text,
})

export const savedScanSchema = z.object({ reports: z.array(scanReportSchema) })

export type ScanReport = z.output<typeof scanReportSchema>
export type ScanFinding = z.output<typeof finding>
export type ScanEvidence = z.output<typeof evidence>
export type ScanDependency = z.output<typeof dependency>
export type ScanGap = z.output<typeof gap>
export type PatchRow = z.output<typeof row>

export type Outcome = Verdict | 'incomplete' | 'error'

/** The one word that leads a report. Proof of harm stands even where other files went unread. */
export function outcomeOf({ error, verdict, coverage }: ScanReport): Outcome {
  if (error !== undefined) return 'error'
  return coverage.complete || verdict === 'block' ? verdict : 'incomplete'
}

export function highest<T>(order: readonly [T, ...T[]], values: readonly NoInfer<T>[]): T {
  return order.findLast(level => values.includes(level)) ?? order[0]
}

export interface BatchTotals {
  targets: number
  scanned: number
  outcomes: Record<Outcome, number>
  highestRisk: Record<'runtime' | 'repository', Severity>
  runtimeRisks: Record<Severity, number>
}

export function totalsOf(reports: readonly ScanReport[]): BatchTotals {
  const scanned = reports.filter(report => report.error === undefined)
  const tally = <K extends string>(keys: readonly K[], values: K[]): Record<K, number> =>
    Object.fromEntries(keys.map(key => [key, values.filter(value => value === key).length])) as Record<K, number>
  const levels = (scope: 'runtime' | 'repository'): Severity[] => scanned.map(({ risk }) => risk[scope].level)
  return {
    targets: reports.length,
    scanned: scanned.length,
    outcomes: tally([...VERDICTS, 'incomplete', 'error'], reports.map(outcomeOf)),
    highestRisk: {
      runtime: highest(SEVERITIES, levels('runtime')),
      repository: highest(SEVERITIES, levels('repository')),
    },
    runtimeRisks: tally(SEVERITIES, levels('runtime')),
  }
}

export interface Changes {
  capabilities: string[]
  integrations: string[]
  layers: string[]
  tags: string[]
  destinations: string[]
  dependencies: string[]
  findings: ScanFinding[]
}

export type ComparedSide = Pick<ScanReport, 'target' | 'identity' | 'verdict'> & { risk: Severity; complete: boolean }

export interface Comparison {
  format: typeof SCAN_FORMAT
  result: 'unchanged-artifact' | 'no-security-signal-change' | 'security-signals-changed' | 'review-required'
  /** Why a review is required. These are our own sentences, with no scanned text in them. */
  reasons: string[]
  risk: 'increased' | 'unchanged' | 'decreased'
  before: ComparedSide
  after: ComparedSide
  added: Changes
  removed: Changes
  notice: string
}

/** What a piece of code would do. In its texts, `\0` stands for each part that only running would tell. */
export interface CodeEffect {
  kind: 'run' | 'send' | 'read' | 'write' | 'delete' | 'delete-tree'
  /** A command, a URL or a path. */
  target: string
}

/** A scan of code that is no package. Its `effects` hold the code's own text, and are never stored. */
export type CodeReport = ScanReport & { effects?: CodeEffect[] }
