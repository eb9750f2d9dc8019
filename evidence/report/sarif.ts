/** A report as SARIF 2.1.0: a result for each finding, and for each kind of tool call that was not simply allowed. */
import type { Location, Result } from 'sarif'
import manifest from '../../package.json' with { type: 'json' }
import { publicFinding, verdictWord } from '../render/journal.ts'
import { locationOf, message, type RuleFacts, sarifLog, sarifRun } from '../render/sarif.ts'
import { printableJson } from '../text.ts'
import { groupBy } from '../values.ts'
import type { Decision, Rule } from '../words.ts'
import type { ReportFinding } from './findings.ts'
import { isoTime } from '../render/iso-time.ts'
import type { Digest } from './survey.ts'
import type { Ruled } from './tallies.ts'
import { gapsIn, outcomeWord } from './wording.ts'

const LEVELS: Record<Decision, Result.level> = {
  allow: 'note',
  warn: 'warning',
  require_approval: 'warning',
  block: 'error',
}

const TITLES: Record<string, string> = {
  'secret-leak': 'A known secret is sent where it does not belong',
  'credentials+network': 'A credential is read, and a public host is contacted soon after',
  'credentials+subprocess': 'A credential is read, and a process is started soon after',
  'cleartext-http': 'Unencrypted HTTP goes to a public host',
  'sensitive-path': 'A file that holds keys or logins is opened',
  persistence: 'A file that makes code run later is written',
  'undeclared-capability': 'A capability outside the contract is used',
  'undeclared-destination': 'A host outside the contract is contacted',
  tamper: 'Protection is disabled, loosened or bypassed',
  'confirmed-suspicion': 'What the scan suspected happens at run time',
  'new-capability': 'An update can do more than the version before',
} satisfies Partial<Record<Rule, string>>

const BASES = {
  PLUGIN: { description: message("The folder of the plugin that the result's logical location names.") },
  PROFILE: { description: message("The DSH profile's folder.") },
}

/** Closes the results, the run, the runs and the log. */
const END = ']}]}'

const withSlashes = (path: string): string => path.replaceAll('\\', '/')

/**
 * The calling line within the plugin's folder, so that it maps onto the plugin's repository. Viewers drop a result that
 * has no file, so a call from elsewhere points at the manifest.
 */
function placeOf({ plugin, evidence: { site = '' } }: ReportFinding, folders: readonly string[]): Location {
  const [, path = '', line] = /^(.*[^/]):([1-9]\d{0,8})$/s.exec(withSlashes(site)) ?? []
  const installed = `/node_modules/${plugin}/`
  const folder = folders.find(each => path.startsWith(each))
  const start = folder?.length ?? (path.includes(installed) ? path.lastIndexOf(installed) + installed.length : 0)
  const place = start > 0 ? { file: path.slice(start), line: Number(line) } : { file: 'package.json', line: 1 }
  return { ...locationOf(place, { base: 'PLUGIN' }), logicalLocations: [{ name: plugin, kind: 'package' }] }
}

function findingResult(finding: ReportFinding, folders: readonly string[]): Result {
  const { id, rule, decision, plugin, evidence, count, cleared, time, lastTime } = finding
  return {
    ruleId: rule,
    level: LEVELS[decision],
    message: message(`${verdictWord(finding)}: ${plugin} ${evidence.summary}`),
    locations: [placeOf(finding, folders)],
    partialFingerprints: { 'stakeoutId/v1': id },
    occurrenceCount: count,
    provenance: { firstDetectionTimeUtc: isoTime(time), lastDetectionTimeUtc: isoTime(lastTime) },
    suppressions: cleared ? [{ kind: 'external', status: 'accepted', justification: 'Cleared by the operator.' }] : [],
    properties: publicFinding(finding),
  }
}

function rulingResult(ruled: Ruled): Result {
  const { count, time, lastTime, reason = '', ...alike } = ruled
  const { rule, decision, tool, owner, phase } = alike
  const place = locationOf({ file: 'package.json', line: 1 }, { base: 'PROFILE' })
  return {
    ruleId: rule,
    level: LEVELS[decision],
    message: message(`${outcomeWord(ruled)}: a ${phase} of the tool ${tool} (${owner}). ${reason}`.trim()),
    locations: [{ ...place, logicalLocations: [{ name: tool, kind: 'function' }] }],
    partialFingerprints: {
      'stakeoutId/v1': Object.values(alike).join(':'),
    },
    occurrenceCount: count,
    provenance: { firstDetectionTimeUtc: isoTime(time), lastDetectionTimeUtc: isoTime(lastTime) },
    suppressions: [],
    properties: alike,
  }
}

function ruleFacts(rule: string): RuleFacts {
  return {
    title: Object.hasOwn(TITLES, rule) ? (TITLES[rule] as string) : `The rule ${rule} applies`,
    help: 'Seen at run time. "stakeout report" shows the evidence, and for a finding how to allow it if it is expected.',
  }
}

/** The log with no results, and then each of them in its list, which comes last. */
export function* sarifPieces(digest: Digest): Generator<string> {
  const { findings, rulings, runs, totals, sources } = digest
  const watched = groupBy(
    runs.flatMap(({ plugins }) => plugins),
    ({ name }) => name,
  )
  const folders = new Map(
    [...watched].map(([name, copies]) => [name, [...new Set(copies.map(({ dir }) => `${withSlashes(dir)}/`))]]),
  )
  const rules = new Set([...findings, ...rulings].map(({ rule }) => rule))
  const { results: _rules, ...run } = sarifRun({
    category: 'report',
    version: manifest.version,
    results: [...rules].map(ruleId => ({ ruleId, message: {} })),
    ruleFacts,
    successful: sources.every(({ failure }) => failure === undefined),
    troubles: gapsIn(digest),
  })
  const log = sarifLog([{ ...run, originalUriBaseIds: BASES, properties: { totals, sources }, results: [] }])
  yield printableJson(log).slice(0, -END.length)
  let count = 0
  const item = (result: Result): string => (count++ > 0 ? ',' : '') + printableJson(result)
  for (const finding of findings) yield item(findingResult(finding, folders.get(finding.plugin) ?? []))
  for (const ruled of rulings) yield item(rulingResult(ruled))
  yield `${END}\n`
}
