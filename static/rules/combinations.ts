/** Capabilities that are harmless alone and worth a look side by side. */
import { CREDENTIAL_PLACES } from '../../evidence/places.ts'
import { groupBy } from '../../evidence/values.ts'
import { factsOf, siteKey, type Fact, type FactOf, type Flow, type Site } from '../code/facts.ts'
import type { Hit } from './catalogue.ts'
import { isHomeward, type Send } from './leaks.ts'

/** Mostly read for the registry's address, so it counts only where a secret from it is seen to travel. */
const NPMRC = CREDENTIAL_PLACES.find(({ id }) => id === 'npm')?.label

interface Trip {
  flow: Flow
  send: Send
}

/** The first credential that is not shown to stay where it belongs, and its way out where that is known. */
function strayCredential(
  facts: readonly Fact[],
  reads: FactOf<'capability'>[],
): (FactOf<'capability'> & Pick<Hit, 'path'>) | undefined {
  const trips = factsOf(facts, 'send').flatMap(send =>
    send.flows.flatMap((flow): Trip[] => (flow.kind === 'secret' ? [{ flow, send }] : [])),
  )
  const byName = groupBy(trips, ({ flow }) => flow.name)
  // A key that is cut out of a file goes on under its own name.
  const bySource = groupBy(trips, ({ flow }) => siteKey(flow.path[0] as Site))
  const tests = new Set(factsOf(facts, 'presence-test').map(({ site }) => siteKey(site)))
  const taken = reads.filter(({ site }) => !tests.has(siteKey(site)))
  for (const [name, [read]] of groupBy(taken, ({ detail }) => detail)) {
    if (!read) continue
    const isFile = CREDENTIAL_PLACES.some(({ label }) => label === name)
    const its = [...(byName.get(name) ?? []), ...((isFile && bySource.get(siteKey(read.site))) || [])]
    const away = its.find(({ flow, send }) => !isHomeward(flow, send))
    if (away || (its.length === 0 && name !== NPMRC)) return { ...read, path: away?.flow.path }
  }
  return undefined
}

/** `isOwn` leaves out bundled libraries. */
export function judgeCombinations(facts: readonly Fact[], isOwn: (fact: Fact) => boolean): Hit[] {
  const uses = groupBy(factsOf(facts, 'capability'), ({ capability }) => capability)
  const credential = strayCredential(facts, uses.get('credentials')?.filter(isOwn) ?? [])
  const evaluation = factsOf(facts, 'unread-code').find(isOwn)
  const hits: Hit[] = []
  if (credential && uses.has('network')) {
    const message = `It reads ${credential.detail} and uses the network. The code does not show that the secret goes only to its issuer.`
    hits.push({ rule: 'credentials+network', site: credential.site, message, path: credential.path })
  } else if (credential && uses.has('subprocess')) {
    const message = `It reads ${credential.detail} and starts processes.`
    hits.push({ rule: 'credentials+subprocess', site: credential.site, message })
  }
  if (evaluation && uses.has('network')) {
    const message = `It uses ${evaluation.api} and the network.`
    hits.push({ rule: 'dynamic-code+network', site: evaluation.site, message })
  }
  return hits
}
