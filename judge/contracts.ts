/** Holds a plugin to its contract. */
import { dirname } from 'node:path'
import type { Activity } from '../evidence/activity.ts'
import type { Limits } from '../evidence/contract.ts'
import { hostMatches } from '../evidence/destination.ts'
import { isWithin } from '../evidence/home.ts'
import type { Capability, Kind, Rule } from '../evidence/words.ts'
import type { Ruling, Subject } from './ruling.ts'

const CAPABILITY_OF: Record<Kind, Capability | undefined> = {
  'fs.read': 'fs-read',
  'fs.write': 'fs-write',
  'net.send': 'network',
  'dns.query': 'network',
  'net.listen': 'listen',
  'process.spawn': 'subprocess',
  'secret.read': 'credentials',
  'code.eval': 'dynamic-code',
  'native.load': 'native',
  tamper: undefined,
}

/** A worker that runs a file of the plugin's is the plugin still, and needs no capability. */
export function capabilityOf({ kind, op }: { kind: Kind; op: string }): Capability | undefined {
  return op === 'worker' ? undefined : CAPABILITY_OF[kind]
}

export function setsLimits({ capabilities, hosts, paths, programs }: Limits): boolean {
  return (capabilities ?? hosts ?? paths ?? programs) !== undefined
}

/** The list that narrows a capability. Having entries there implies the capability. */
export function listFor(capability: Capability, { hosts, paths, programs }: Limits): readonly string[] | undefined {
  const lists: Partial<Record<Capability, string[]>> = {
    network: hosts,
    subprocess: programs,
    'fs-read': paths?.read,
    'fs-write': paths?.write,
  }
  return lists[capability]
}

export function judgeContract(activity: Activity, { terms, dir }: Subject): Ruling[] {
  const capability = setsLimits(terms) ? capabilityOf(activity) : undefined
  if (!capability) return []
  const { target } = activity
  if (activity.kind === 'fs.read' && (activity.access === 'look' || isWithin(dir, target))) return []

  const breach = (rule: Rule, key: string, summary: string, allowance: string[]): Ruling[] => [
    {
      rule,
      decision: terms.enforce ? 'block' : 'warn',
      target,
      key,
      evidence: { summary: `${summary}, which its contract does not allow` },
      allowance,
    },
  ]
  const list = listFor(capability, terms)
  if (terms.capabilities && !terms.capabilities.includes(capability) && !list?.length) {
    return breach('undeclared-capability', capability, `uses ${capability}`, ['--capability', capability])
  }
  if (!list) return []
  switch (activity.kind) {
    case 'net.send':
    case 'dns.query':
      return list.some(pattern => hostMatches(pattern, target))
        ? []
        : breach('undeclared-destination', target, `contacts ${target}`, ['--host', target])
    case 'process.spawn': {
      const { program } = activity
      return list.includes(program) || list.includes(target)
        ? []
        : breach('undeclared-capability', program, `starts ${program}`, ['--program', program])
    }
    case 'fs.read':
    case 'fs.write': {
      // Making the folders above an allowed one is part of using it.
      const isAllowed = (root: string): boolean =>
        isWithin(root, target) || (activity.access === 'mkdir' && isWithin(target, root))
      if (list.some(isAllowed)) return []
      const [verb, flag] = activity.kind === 'fs.read' ? ['reads', '--read'] : ['changes', '--write']
      return breach('undeclared-capability', `${capability} ${dirname(target)}`, `${verb} ${target}`, [flag, target])
    }
    default:
      return []
  }
}
