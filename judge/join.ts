/** Sets what a plugin did beside what its scan said it could do. */
import type { Activity } from '../evidence/activity.ts'
import type { Terms } from '../evidence/contract.ts'
import type { Footprint, Suspicion } from '../evidence/footprint.ts'
import { isWithin } from '../evidence/home.ts'
import { CAPABILITIES, type Capability, type Rule } from '../evidence/words.ts'
import { capabilityOf, listFor } from './contracts.ts'
import type { Ruling } from './ruling.ts'

/** A capability in use, by the plugin's own code or by one of its libraries. */
export interface Use {
  capability: Capability
  /** Others in whose code the same call would stand. */
  impliedBy: readonly Capability[]
  target: string
  library?: string
}

const INSTALLED = /[/\\]node_modules[/\\]/

/** A scan names an API by its purpose, and the probe by each step that the API takes. */
function impliedBy({ kind, op }: Activity): Capability[] {
  if (kind === 'fs.read') return ['fs-write']
  if (kind === 'dns.query') return ['listen']
  if (kind === 'net.listen' && op === 'bind') return ['network']
  return kind === 'secret.read' && op !== 'credentials' ? ['env'] : []
}

/** What a scan should have foreseen of this call, if anything. Loading code that is installed needs no capability. */
export function useOf(activity: Activity, dir: string): Use | undefined {
  const capability = capabilityOf(activity)
  const { kind, target } = activity
  if (!capability || (activity.kind === 'fs.read' && activity.access === 'look')) return undefined
  if ((kind === 'fs.read' || kind === 'native.load') && (isWithin(dir, target) || INSTALLED.test(target)))
    return undefined
  return { capability, impliedBy: impliedBy(activity), target }
}

/** The scan is the default contract: it holds only where neither the operator nor the manifest lists capabilities. */
export function judgeUse(use: Use, { complete, can, libraries }: Footprint, terms: Terms): Ruling[] {
  const { capability, target, library } = use
  if (terms.enforce || terms.capabilities || listFor(capability, terms)) return []
  if (!complete || (library !== undefined && !libraries.includes(library))) return []
  if ([capability, ...use.impliedBy].some(each => can.includes(each))) return []
  const summary = `uses ${capability}, of which a scan of its code and dependencies shows no sign`
  return [{ rule: 'undeclared-capability', decision: 'warn', target, key: capability, evidence: { summary } }]
}

interface Confirmation {
  /** The scanner's rules. */
  suspicions: string[]
  rules: Rule[]
  also?(ruling: Ruling, suspicion: Suspicion, footprint: Footprint): boolean
  /** What the two show together, where that is more than a warning. */
  shows?: string
}

const namesHost = ({ target }: Ruling, { message }: Suspicion): boolean =>
  message.split(/[\s,]+/).some(word => word === target || word === `${target}.`)

const CONFIRMATIONS: readonly Confirmation[] = [
  {
    suspicions: ['possible-leak', 'data-upload'],
    rules: ['credentials+network'],
    // Where the value was seen on the wire, the judge knew whose secret it was, and chose to warn.
    also: (ruling, suspicion) => namesHost(ruling, suspicion) && !ruling.evidence.encoding,
    shows: 'its code sends data to a suspect host, and it',
  },
  {
    suspicions: ['obfuscation', 'hidden-loader', 'remote-loader'],
    rules: ['undeclared-capability'],
    also: ({ key }, _suspicion, { can }) => CAPABILITIES.some(each => each === key && !can.includes(each)),
    shows: 'it hides or downloads code, and it',
  },
  {
    suspicions: ['secret-leak', 'possible-leak', 'endpoint-redirect', 'endpoint-change', 'suspicious-destination'],
    rules: ['secret-leak', 'credentials+network'],
    also: namesHost,
  },
  { suspicions: ['cleartext-http'], rules: ['cleartext-http'], also: namesHost },
  { suspicions: ['sensitive-path'], rules: ['sensitive-path'] },
  // A market edits the profile, which is not what a scan calls persistence.
  { suspicions: ['persistence'], rules: ['persistence'], also: ({ key, target }) => key === target },
  { suspicions: ['protection-disabled', 'protection-change'], rules: ['tamper'] },
]

/** The scan's evidence for a ruling that confirms one of its suspicions, and the finding that the two add up to. */
export function confirm(ruling: Ruling, footprint: Footprint): { scan: string; raised?: Ruling } | undefined {
  for (const { suspicions, rules, also, shows } of CONFIRMATIONS) {
    if (!rules.includes(ruling.rule)) continue
    const suspicion = footprint.suspicions.find(
      each => suspicions.includes(each.rule) && (also?.(ruling, each, footprint) ?? true),
    )
    if (!suspicion) continue
    const scan = `${suspicion.file}:${suspicion.line} ${suspicion.rule}: ${suspicion.message}`
    if (shows === undefined || ruling.decision !== 'warn') return { scan }
    const evidence = { ...ruling.evidence, scan, summary: `confirms its scan: ${shows} ${ruling.evidence.summary}` }
    const allowance = ['--rule', ruling.rule, '--target', ruling.key]
    return {
      scan,
      raised: { ...ruling, rule: 'confirmed-suspicion', decision: 'require_approval', evidence, allowance },
    }
  }
  return undefined
}

export function judgeUpdate(before: Footprint, after: Footprint): Ruling[] {
  const added = after.can.filter(capability => !before.can.includes(capability))
  if (added.length === 0) return []
  const versions = before.version === after.version ? '' : ` from ${before.version ?? '?'} to ${after.version ?? '?'}`
  const target = added.join(', ')
  const evidence = { summary: `was updated${versions}, and can now use ${target}` }
  return [{ rule: 'new-capability', decision: 'warn', target, key: added.join(), evidence }]
}
