/** Joins a plugin's scan, its declaration and what it did into one standing. */
import { isAbsolute } from 'node:path'
import type { Limits } from './contract.ts'
import { ContractStore, loadDeclaration } from './contract-store.ts'
import { type Footprint, footprintOf, type Suspicion, verdictId } from './footprint.ts'
import { readCleared } from './journal/cleared.ts'
import type { Finding } from './journal/records.ts'
import type { Package } from './profile.ts'
import { redactWithEnvironment } from './secrets/environment.ts'
import type { PluginSummary } from './summary.ts'
import { plural } from './text.ts'
import { mapTexts } from './values.ts'
import { type Capability, isGrave } from './words.ts'

const LEVELS = ['held', 'review', 'quiet'] as const

/** All that is known of one plugin, and what follows from it. */
export interface Standing extends PluginSummary {
  /** `held`: its tools need approval. `review`: it has warnings that nobody has cleared. */
  level: (typeof LEVELS)[number]
  /** The reasons for the level, in our own words. */
  why: { code: 'block-finding' | 'block-verdict' | 'warnings' | 'scan-warns' | 'not-scanned'; text: string }[]
  /** What its code, its dependencies and the host services that it uses can do. Absent until it is scanned. */
  scan?: {
    can: Capability[]
    verdict: Footprint['verdict']
    complete: boolean
    hash: string
    version?: string
    suspicions: Suspicion[]
  }
  /** From its manifest. */
  declares?: Limits
  /** Which terms it is held to. */
  contract: 'enforced' | 'adopted' | 'declared' | 'scan' | 'none'
}

const rulesOf = (items: readonly { rule: string }[]): string => [...new Set(items.map(({ rule }) => rule))].join(', ')

/** Why a plugin's tools need approval; empty where they do not. */
export function holdsOn(
  findings: readonly Pick<Finding, 'rule' | 'decision' | 'cleared'>[],
  footprint: Footprint | undefined,
  cleared: Record<string, number>,
): Standing['why'] {
  const why: Standing['why'] = []
  const grave = findings.filter(finding => !finding.cleared && isGrave(finding.decision))
  if (grave.length > 0) why.push({ code: 'block-finding', text: `it has a finding of ${rulesOf(grave)}` })
  if (footprint?.verdict === 'block' && !(verdictId(footprint) in cleared))
    why.push({ code: 'block-verdict', text: `its scan found ${rulesOf(footprint.suspicions.slice(0, 1))}` })
  return why
}

function standingOf(
  state: string,
  summary: PluginSummary,
  dir: string | undefined,
  cleared: Record<string, number>,
): Standing {
  const { plugin: name, findings } = summary
  const footprint = dir === undefined ? undefined : footprintOf(state, { name, dir })
  const declaration = dir !== undefined && isAbsolute(dir) ? loadDeclaration(dir).value : undefined
  const { secrets: _requested, ...declares } = declaration ?? {}
  const contract = new ContractStore(state).load(name, false).value

  const why = holdsOn(findings, footprint, cleared)
  const isHeld = why.length > 0
  const warnings = findings.filter(finding => !finding.cleared && finding.decision === 'warn')
  if (warnings.length > 0)
    why.push({ code: 'warnings', text: `it has ${plural(warnings.length, 'warning')} of ${rulesOf(warnings)}` })
  if (footprint?.verdict === 'warn')
    why.push({ code: 'scan-warns', text: `its scan warns of ${rulesOf(footprint.suspicions)}` })
  if (!footprint) why.push({ code: 'not-scanned', text: 'it has not been scanned' })

  const terms = {
    enforced: contract?.enforce,
    adopted: contract?.capabilities ?? contract?.hosts ?? contract?.paths ?? contract?.programs,
    declared: Object.keys(declares).length > 0,
    scan: footprint?.complete,
  }
  const { libraries: _libraries, ...scan } = footprint ?? ({} as Footprint)
  return {
    ...summary,
    level: isHeld ? 'held' : warnings.length > 0 ? 'review' : 'quiet',
    why,
    scan: footprint && scan,
    declares: terms.declared ? mapTexts(declares, redactWithEnvironment) : undefined,
    contract: (Object.keys(terms) as (keyof typeof terms)[]).find(source => terms[source]) ?? 'none',
  }
}

/** One for each plugin that is installed or has done something, those that need attention first. */
export function standingsOf(
  state: string,
  plugins: readonly Package[],
  summaries: readonly PluginSummary[],
): Standing[] {
  const dirs = new Map(plugins.map(({ name, dir }) => [name, dir]))
  const idle = [...dirs.keys()]
    .filter(name => !summaries.some(({ plugin }) => plugin === name))
    .map((plugin): PluginSummary => ({ plugin, did: {}, shed: 0, blindSpot: false, findings: [] }))
  const cleared = readCleared(state)
  return [...summaries, ...idle]
    .map(summary => standingOf(state, summary, dirs.get(summary.plugin), cleared))
    .sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level))
}
