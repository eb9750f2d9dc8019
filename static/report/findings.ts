/** Places hits and facts in a report: weighed by where they stand, counted, and kept to a readable number. */
import { SEVERITIES, VERDICTS, type Role, type ScanEvidence, type ScanFinding } from '../../evidence/scan-report.ts'
import { getOrCreate, groupBy } from '../../evidence/values.ts'
import type { Site } from '../code/facts.ts'
import { isRuntime, YAML_FILE } from '../package/files.ts'
import { SCAN_RULES, type Hit, type RuleId } from '../rules/catalogue.ts'
import { safeText, type Locator } from './locator.ts'

const MAX_PER_RULE = 25
const MAX_PER_RULE_AND_FILE = 5
const MAX_EVIDENCE = 20
/** What honest libraries do as a matter of course. Anything else counts in a library as it does elsewhere. */
const LIBRARY_HABITS: readonly RuleId[] = [
  'sensitive-path',
  'suspicious-destination',
  'cleartext-http',
  'possible-secret',
]
/** These say whether the package is the one that was meant, and so come first. */
const LEADING: readonly string[] = ['not-a-plugin', 'repository-mismatch'] satisfies RuleId[]

export const isLeading = ({ rule }: ScanFinding): boolean => LEADING.includes(rule)

export type PlacedHit = Hit & { role: Role }

/** `loadsAnything`: the host code loads modules by computed names, so a file that nothing names may still run. */
export function findingsOf(hits: readonly PlacedHit[], locator: Locator, loadsAnything = false): ScanFinding[] {
  const groups = new Map<string, { findings: Map<string, ScanFinding>; offsets: Set<string> }>()
  const counts = new Map<string, number>()
  for (const { rule, site, message, path, role } of hits) {
    const group = getOrCreate(groups, `${rule}:${site.file}`, () => ({
      findings: new Map<string, ScanFinding>(),
      offsets: new Set<string>(),
    }))
    if (group.offsets.size === group.offsets.add(site.offset + message).size) continue
    const same =
      group.findings.get(message) ??
      (group.findings.size < MAX_PER_RULE_AND_FILE ? undefined : group.findings.values().next().value)
    if (same) {
      same.count++
      continue
    }
    const runtime = isRuntime(role)
    const library = locator.library(site)
    const { severity, verdict } = SCAN_RULES[rule]
    const isHabit = library !== undefined && LIBRARY_HABITS.includes(rule)
    const mayRun = loadsAnything && role === 'unreached' && verdict === 'block' && !YAML_FILE.test(site.file)
    const kind = `${rule}:${runtime}:${isHabit}`
    if (counts.set(kind, (counts.get(kind) ?? 0) + 1).get(kind)! > MAX_PER_RULE) continue
    group.findings.set(message, {
      rule,
      severity: isHabit || (role === 'test' && rule.endsWith('-secret')) ? 'low' : severity,
      verdict: mayRun ? 'warn' : runtime && !isHabit ? verdict : 'pass',
      message: safeText(message),
      ...locator.place(site),
      snippet: locator.snippet(site, rule.endsWith('-secret')),
      count: 1,
      role,
      runtime: runtime || mayRun,
      generated: locator.isGenerated(site.file),
      library,
      path: path?.map(step => ({ ...locator.place(step), step: safeText(step.step, 120) })),
    })
  }
  return sortFindings([...groups.values()].flatMap(({ findings }) => [...findings.values()]))
}

export function sortFindings(findings: ScanFinding[]): ScanFinding[] {
  const rank = (finding: ScanFinding): number =>
    Number(isLeading(finding)) * 1000 +
    VERDICTS.indexOf(finding.verdict) * 100 +
    Number(finding.runtime) * 10 +
    SEVERITIES.indexOf(finding.severity)
  return findings.sort((a, b) => rank(b) - rank(a))
}

export function evidenceBy<Key extends string>(
  uses: readonly { key: Key; site: Site; detail: string }[],
  locator: Locator,
): Partial<Record<Key, ScanEvidence[]>> {
  const grouped = [...groupBy(uses, ({ key }) => key)].sort(([a], [b]) => (a < b ? -1 : 1))
  const entries = grouped.map(([key, all]) => {
    const evidence = new Map<string, ScanEvidence>()
    // The plugin's own uses come before those of its libraries.
    const [own, bundled] = [false, true].map(isLibrary =>
      all.filter(({ site }) => (locator.library(site) !== undefined) === isLibrary),
    )
    for (const { site, detail } of [...(own ?? []), ...(bundled ?? [])]) {
      if (evidence.size === MAX_EVIDENCE) break
      const place = locator.place(site)
      getOrCreate(evidence, `${place.file}:${place.line}:${detail}`, () => ({
        ...place,
        detail: safeText(detail, 120),
        library: locator.library(site),
      }))
    }
    return [key, [...evidence.values()]]
  })
  return Object.fromEntries(entries) as Partial<Record<Key, ScanEvidence[]>>
}
