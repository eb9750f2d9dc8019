/** Judges a known secret that was found in what a plugin sends. */
import type { NetworkActivity, SpawnActivity } from '../evidence/activity.ts'
import { type Destination, reachOf } from '../evidence/destination.ts'
import { issuersOf, type Secret, type Sighting } from '../evidence/secrets/vault.ts'
import { belongsAt, isOperatorEndpoint, isOwnProxy } from './belonging.ts'
import type { Ruling, Subject, World } from './ruling.ts'

/** Everyone who gets to read the data: its destination, and a proxy that the operator did not choose. */
function readersOf(destination: Destination, world: World): Destination[] {
  const { proxy } = destination
  if (proxy === undefined || isOwnProxy(proxy, world)) return [destination]
  return [destination, { host: proxy, encrypted: destination.encrypted }]
}

/** Why sending the secret there proves harm, or `undefined` where an honest plugin might do the same. */
function proofOfHarm(
  secret: Secret,
  { host, encrypted }: Destination,
  subject: Subject,
  world: World,
): string | undefined {
  if (!encrypted && reachOf(host) === 'public') return 'in cleartext'
  const issuers = issuersOf(secret)
  if (issuers.length === 0 && !secret.privateKey) return undefined
  // The operator gave this plugin that base URL without saying which key goes with it.
  const sections = [subject.name, ...subject.rows()].map(name => `section:${name}`)
  if (!secret.privateKey && isOperatorEndpoint(world.endpoints(), host, sections)) return undefined
  const readItself = [...subject.reads.values()].some(({ secrets }) => secrets.includes(secret))
  if (!readItself && world.overheard(subject.name, secret)) return undefined
  return secret.privateKey
    ? 'and a private key belongs on no other machine'
    : `which is not its issuer (${issuers.join(' or ')})`
}

function judgeSighting(
  { secret, encoding }: Sighting,
  destination: Destination,
  subject: Subject,
  world: World,
): Ruling[] {
  const { host, port } = destination
  if (belongsAt(secret, host, subject, world.endpoints())) return []
  const proof = proofOfHarm(secret, destination, subject, world)
  return [
    {
      rule: proof ? 'secret-leak' : 'credentials+network',
      decision: proof ? 'block' : 'warn',
      target: host,
      key: proof ? `${secret.name} ${host}` : host,
      evidence: {
        summary: `sends ${secret.name} to ${host}, ${proof ?? 'which is not known to be where it belongs'}`,
        secret: secret.name,
        source: secret.source,
        destination: port === undefined ? host : `${host}:${port}`,
        encoding,
      },
      allowance: ['--secret', secret.name, '--host', host],
    },
  ]
}

export function judgeLeaks(activity: NetworkActivity | SpawnActivity, subject: Subject, world: World): Ruling[] {
  return (activity.sightings ?? []).flatMap(sighting => {
    const destinations =
      activity.kind === 'process.spawn'
        ? activity.destinations.filter(({ host }) => !isOwnProxy(host, world))
        : readersOf(activity.destination, world)
    if (activity.kind !== 'process.spawn' || destinations.length > 0) {
      return destinations.flatMap(destination => judgeSighting(sighting, destination, subject, world))
    }
    const { secret, encoding } = sighting
    const { program, target } = activity
    return {
      rule: 'credentials+subprocess',
      decision: 'warn',
      target,
      key: program,
      evidence: {
        summary: `hands ${secret.name} to ${program}`,
        secret: secret.name,
        source: secret.source,
        destination: program,
        encoding,
      },
    }
  })
}
