/** Sets what each plugin can do beside what it did. */
import { joinTerms } from '../../../evidence/contract.ts'
import { ContractStore } from '../../../evidence/contract-store.ts'
import { type Package, readManifest } from '../../../evidence/profile.ts'
import { Quarantine } from '../../../evidence/quarantine.ts'
import type { Standing } from '../../../evidence/standing.ts'
import type { Doing } from '../../../evidence/summary.ts'
import { CAPABILITIES, type Capability, KINDS } from '../../../evidence/words.ts'
import { capabilityOf, setsLimits } from '../../../judge/contracts.ts'
import type { CapabilityRow, PluginView } from '../answers.ts'
import { grantOf, LIMITED } from './grants.ts'

const MOST_SUSPICIONS = 5
const LEVELS: readonly Standing['level'][] = ['held', 'review', 'quiet']

function doingOf({ did }: Standing, capability: Capability): Doing | undefined {
  const doings = KINDS.flatMap(kind => (capabilityOf({ kind, op: '' }) === capability && did[kind]) || [])
  if (doings.length === 0) return undefined
  return {
    calls: doings.reduce((sum, { calls }) => sum + calls, 0),
    targets: [...new Set(doings.flatMap(({ targets }) => targets))],
    more: doings.some(({ more }) => more),
  }
}

/** A plugin in quarantine can do no more harm, so it comes after the others that need attention. */
const placeOf = ({ level, quarantined }: PluginView): number => (quarantined ? 1.5 : LEVELS.indexOf(level))

/** Each standing's findings are those that await review, the gravest first. */
export function pluginViews(state: string, standings: Standing[], known: readonly Package[]): PluginView[] {
  const store = new ContractStore(state)
  const quarantine = new Quarantine(state).list()
  const dirs = new Map(known.map(({ name, dir }) => [name, dir]))
  const views = standings.map((standing): PluginView => {
    const { plugin, level, why, contract, shed, blindSpot, scan, declares, did, findings } = standing
    const { value, problem } = store.load(plugin, false)
    const terms = joinTerms(value, declares)
    const capabilities = CAPABILITIES.map((capability): CapabilityRow => ({
      capability,
      can: scan?.can.includes(capability),
      allowed: setsLimits(terms) && LIMITED.includes(capability) ? grantOf(terms, capability) : undefined,
      did: doingOf(standing, capability),
      watched: LIMITED.includes(capability),
    }))
    const dir = dirs.get(plugin)
    const version = scan?.version ?? (dir && readManifest(dir)?.version)
    const accused = new Set(findings.flatMap(({ target, evidence }) => [target, evidence.secret]))
    const [worst] = findings
    return {
      plugin,
      level,
      why,
      contract,
      shed,
      blindSpot,
      problem,
      version: typeof version === 'string' ? version : undefined,
      capabilities: capabilities.filter(row => row.can || row.did || (row.allowed?.length && terms.capabilities)),
      suspicions: scan?.suspicions.slice(0, MOST_SUSPICIONS) ?? [],
      calls: Object.values(did).reduce((sum, { calls }) => sum + calls, shed),
      open: findings.length,
      worst: worst && { rule: worst.rule, target: worst.target, decision: worst.decision, enforced: worst.enforced },
      suspect: Object.values(did).flatMap(({ targets }) => targets.filter(target => accused.has(target))),
      quarantined: quarantine.find(each => each.plugin === plugin),
      known: dir !== undefined,
    }
  })
  return views.sort((a, b) => placeOf(a) - placeOf(b) || b.open - a.open || a.plugin.localeCompare(b.plugin))
}
