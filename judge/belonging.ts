import { hostMatches, reachOf } from '../evidence/destination.ts'
import type { Endpoint } from '../evidence/secrets/harvest.ts'
import { isIssuerHost } from '../evidence/secrets/issuers.ts'
import { issuersOf, type Secret } from '../evidence/secrets/vault.ts'
import type { Subject } from './ruling.ts'

export function isOperatorEndpoint(endpoints: readonly Endpoint[], host: string, tags: readonly string[]): boolean {
  return endpoints.some(endpoint => endpoint.host === host && endpoint.tags.some(tag => tags.includes(tag)))
}

/** A secret belongs on loopback, at its issuer, and wherever the operator configured it to go. */
export function belongsAt(secret: Secret, host: string, { terms }: Subject, endpoints: readonly Endpoint[]): boolean {
  if (reachOf(host) === 'loopback' || secret.hosts.includes(host)) return true
  const granted = terms.secrets && Object.hasOwn(terms.secrets, secret.name) ? terms.secrets[secret.name] : undefined
  return (
    granted?.some(pattern => hostMatches(pattern, host)) ||
    isOperatorEndpoint(endpoints, host, secret.tags) ||
    issuersOf(secret).some(issuer => isIssuerHost(issuer, host))
  )
}
