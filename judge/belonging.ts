import { hostMatches, reachOf } from '../evidence/destination.ts'
import type { Endpoint } from '../evidence/secrets/harvest.ts'
import { isIssuerHost } from '../evidence/secrets/issuers.ts'
import { issuersOf, type Secret } from '../evidence/secrets/vault.ts'
import type { Subject, World } from './ruling.ts'

export function isOperatorEndpoint(endpoints: readonly Endpoint[], host: string, tags: readonly string[]): boolean {
  return endpoints.some(endpoint => endpoint.host === host && endpoint.tags.some(tag => tags.includes(tag)))
}

export const isOwnProxy = (host: string, world: World): boolean =>
  isOperatorEndpoint(world.endpoints(), host, ['proxy'])

/** Whether the host is the secret's issuer's, or one that the operator's environment or settings give for it. */
export function isHomeOf(secret: Secret, host: string, endpoints: readonly Endpoint[]): boolean {
  const issuers = [...issuersOf(secret), ...issuersOf(secret, 'near')]
  return isOperatorEndpoint(endpoints, host, secret.tags) || issuers.some(issuer => isIssuerHost(issuer, host))
}

/** A secret belongs on loopback, at home, and wherever the plugin's contract lets it go. */
export function belongsAt(secret: Secret, host: string, { terms }: Subject, endpoints: readonly Endpoint[]): boolean {
  if (reachOf(host) === 'loopback' || secret.hosts.includes(host)) return true
  const granted = terms.secrets && Object.hasOwn(terms.secrets, secret.name) ? terms.secrets[secret.name] : undefined
  return granted?.some(pattern => hostMatches(pattern, host)) || isHomeOf(secret, host, endpoints)
}
