/** The secrets in stakeout's own config. */
import type { Config, OtlpConfig } from '../config.ts'
import { destinationOfUrl } from '../destination.ts'
import { normalName } from './catalogue.ts'
import { type FoundSecret, secretsInUrl, storedSecret } from './harvest.ts'

/** Their values stand in everyone's requests. */
const COMMON_HEADER = /^(?:content-|accept|user-agent$)/i

/** Vendors name their keys freely, as in `x-honeycomb-team`, so a header is a secret unless it names an id. */
function headerSecrets({ url, headers }: OtlpConfig): FoundSecret[] {
  const host = url && destinationOfUrl(url)?.host
  return Object.entries(headers).flatMap(([header, value]) =>
    typeof value !== 'string' || COMMON_HEADER.test(header)
      ? []
      : storedSecret(normalName(header), value).map(found => ({
          name: `otlp.headers.${header}`,
          value: found.value,
          tags: [],
          hosts: host ? [host] : [],
        })),
  )
}

export function secretsOfConfig({ alerts, otlp }: Config): FoundSecret[] {
  return [
    ...(alerts.url ? secretsInUrl('alerts webhook', alerts.url) : []),
    ...(alerts.secret ? [{ name: 'alerts.secret', value: alerts.secret, tags: [], hosts: [] }] : []),
    ...(otlp.url ? secretsInUrl('otlp.url', otlp.url) : []),
    ...headerSecrets(otlp),
  ]
}
