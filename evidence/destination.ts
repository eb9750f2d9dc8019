import { LRUCache } from 'lru-cache'
import { library } from './libraries.ts'
import { getOrCreate } from './values.ts'

export type Reach = 'loopback' | 'private' | 'reserved' | 'public'

export interface Destination {
  /** As the caller named it, through `normalHost`. A local socket's path stands here too. */
  host: string
  port?: number
  encrypted: boolean
  /** A proxy that can read what passes through it. */
  proxy?: string
}

const PRIVATE_NAME = /^[^.]+$|\.(?:local|localdomain|internal|intranet|lan|home|corp|home\.arpa)$/
const RESERVED_NAME = /\.(?:test|example|invalid|arpa|alt)$/
const LOCAL_SOCKET = /^(?:[/\\\0]|[a-z]:\\)/i
const MAYBE_ADDRESS = /^(?:[\d.]+|0x[\da-fx.]+|\d[\d.]*0x[\da-fx.]+)$|:/
const REACH_OF_RANGE: Record<string, Reach> = {
  unicast: 'public',
  '6to4': 'public',
  teredo: 'public',
  rfc6052: 'public',
  loopback: 'loopback',
  unspecified: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  linkLocal: 'private',
  carrierGradeNat: 'private',
}

/** One spelling for a host: lower case, with no brackets and no final dot. */
export function normalHost(host: string): string {
  return LOCAL_SOCKET.test(host) ? host : host.toLowerCase().replace(/^\[|\]$|\.$/g, '')
}

export const addressText = (host: string, port: unknown): string =>
  `${host.includes(':') ? `[${host}]` : host}:${Number(port) || 0}`

const reaches = new LRUCache<string, Reach>({ max: 1024 })

/** Classes a host by its spelling alone. No DNS query is made, since a query can itself leak. */
export function reachOf(host: string): Reach {
  if (host === '127.0.0.1' || host === 'localhost') return 'loopback'
  return getOrCreate<string, Reach>(reaches, host, () => {
    if (LOCAL_SOCKET.test(host) || host.endsWith('.localhost')) return 'loopback'
    if (MAYBE_ADDRESS.test(host) && library('ipaddr.js').isValid(host)) {
      return REACH_OF_RANGE[library('ipaddr.js').process(host).range()] ?? 'reserved'
    }
    if (PRIVATE_NAME.test(host)) return 'private'
    return RESERVED_NAME.test(host) ? 'reserved' : 'public'
  })
}

const METADATA_NAME = /^(?:metadata(?:\.google\.internal|\.goog|\.tencentyun\.com)?|instance-data(?:\.ec2\.internal)?)$/
const METADATA_ADDRESS = /^(?:169\.254\.(?:169\.254|170\.23?|0\.23)|100\.100\.100\.200|fd00:ec2::(?:254|23))$/

/** Whether a cloud hands out a machine's credentials at this host, however the address is spelled. */
export function isMetadataHost(host: string): boolean {
  if (!MAYBE_ADDRESS.test(host) || !library('ipaddr.js').isValid(host)) return METADATA_NAME.test(host)
  return METADATA_ADDRESS.test(library('ipaddr.js').process(host).toString())
}

const DROP_SITE =
  /(?:^|\.)(?:webhook\.site|requestbin\.\w+|pipedream\.net|beeceptor\.com|pastebin\.com|paste\.ee|hastebin\.com|dpaste\.\w+|rentry\.\w+|transfer\.sh|0x0\.st|termbin\.com|ngrok(?:-free)?\.(?:io|app|dev)|oast\.\w+|interact\.sh|oastify\.com|burpcollaborator\.net|dnslog\.cn|ceye\.io)$/

/** Whether this is a service at which anyone can collect what is sent. */
export const isDropSite = (host: string): boolean => DROP_SITE.test(host)

/** The name that someone registered. Tenants of a shared domain, such as `workers.dev`, each count as their own. */
export function registrableDomain(host: string): string {
  return library('tldts').getDomain(host, { allowPrivateDomains: true }) ?? host
}

const ENCRYPTED_SCHEME = /^(?:https|wss|ftps|sftp|ssh|rediss|amqps|mqtts|mongodb\+srv|git\+(?:https|ssh)):$/

export function destinationOfUrl(text: string): Destination | undefined {
  const url = /^[a-z][a-z\d+.-]*:\/\//i.test(text) ? URL.parse(text) : undefined
  if (!url?.hostname) return undefined
  const encrypted = ENCRYPTED_SCHEME.test(url.protocol)
  return { host: normalHost(url.hostname), port: Number(url.port) || (encrypted ? 443 : 80), encrypted }
}

/** `pattern` is a host, `*.domain` for the domain's subdomains, or `*`. */
export function hostMatches(pattern: string, host: string): boolean {
  return pattern === host || pattern === '*' || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)))
}
