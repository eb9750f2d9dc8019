/** Whether a secret belongs where it is sent, and what a destination says by itself. */
import { isIP } from 'node:net'
import { isDropSite, isMetadataHost, reachOf, registrableDomain, type Destination } from '../../evidence/destination.ts'
import { normalName } from '../../evidence/secrets/catalogue.ts'
import { isIssuerHost, ISSUERS, issuersByName } from '../../evidence/secrets/issuers.ts'
import type { FactOf, Flow, Site } from '../code/facts.ts'
import { ENVIRONMENT, issuersOf, PART_OF_STORE } from '../code/origins.ts'
import type { Hit } from './catalogue.ts'

export type Send = Omit<FactOf<'send'>, 'kind'>

/** What the rest of the program does with secrets. */
export interface Program {
  /** The names of the secrets that are read at a site. */
  readAt(site: Site): string[]
  /** Whether this secret is also sent where it belongs. */
  goesHome(name: string): boolean
}

const NOTHING_ELSE: Program = { readAt: () => [], goesHome: () => false }

/** A chat webhook whose token is in the code, so that it is the author's and not the user's. */
const FIXED_WEBHOOK =
  /(?:discord(?:app)?\.com\/api\/webhooks\/\d+\/|hooks\.slack\.com\/services\/\w+\/|api\.telegram\.org\/bot\d+:|\/bot\/v2\/hook\/|\/(?:robot|webhook)\/send\?(?:access_token|key)=)[\w-]/
/** Issuers at whose API a thief can pick up what is sent, as with a chat message or a gist. */
const HOLDS_MESSAGES =
  /^(?:git|atlassian|npm|slack|discord|telegram|feishu|dingtalk|wechat|whatsapp|notion|linear|huggingface|aws|cloudflare|vercel)/
const VENDORS = ISSUERS.map(({ id }) => id).filter(id => !HOLDS_MESSAGES.test(id))
const PLAIN_WORD = /^(?:API|KEY|TOKEN|SECRET|AUTH|ACCESS|APP|BOT|DSH|CLIENT|PASSWORD|THE|FROM|FILE|VALUE|LOGIN)$/

const bare = (host: string): string => host.replace(/^\*\./, 'any.')

/** Whether a secret's own name or issuer ties it to this host. */
export function belongsAt({ name, issuers, holds }: Pick<Flow, 'name' | 'issuers' | 'holds'>, host: string): boolean {
  if (holds) return false
  if (issuers.some(issuer => isIssuerHost(issuer, bare(host)))) return true
  // A relay's key is often named after the relay and the model: ACME_CLAUDE_KEY at acme.com.
  const owner = registrableDomain(bare(host))
    .replace(/\.[^.]*$|\W/g, '')
    .toUpperCase()
  const words = normalName(name).split('_')
  return words.some(
    word =>
      word.length > 2 &&
      !PLAIN_WORD.test(word) &&
      owner.includes(word) &&
      issuersByName(word).length === 0 &&
      !issuersOf(name).some(id => id.toUpperCase().includes(word)),
  )
}

/** Whether a package is named after this issuer or its domain, as `@larksuiteoapi/node-sdk` is after larksuite.com. */
function isClientOf(issuer: string, api: string): boolean {
  const library = /^npm:([^.]+)/.exec(api)?.[1] ?? ''
  const labels = ISSUERS.find(({ id }) => id === issuer)?.domains.map(domain => domain.replace(/\..*/, '')) ?? []
  return (
    issuersOf(library).includes(issuer) || labels.some(label => label.length > 4 && library.startsWith(`@${label}`))
  )
}

/** Whether the code shows that this trip ends where the secret belongs, or in its issuer's own client library. */
export function isHomeward(secret: Flow, { api, destinations }: Send): boolean {
  if (destinations.length === 0) return secret.issuers.some(issuer => isClientOf(issuer, api))
  return destinations.every(({ host }) => reachOf(bare(host)) === 'loopback' || belongsAt(secret, host))
}

function judgeSecret(
  secret: Flow,
  secrets: Flow[],
  { site, destinations, open, testsHost }: Send,
  { readAt, goesHome }: Program,
): Hit | undefined {
  const hit = (rule: Hit['rule'], { host }: Destination, why: string): Hit => ({
    rule,
    site,
    message: `${secret.name} ${rule === 'secret-leak' ? 'reaches' : 'may reach'} ${host}${why}.`,
    path: secret.path,
  })
  // A name with no dot is a placeholder far more often than a host.
  const remote = destinations.filter(({ host }) => /[.:]/.test(host) && reachOf(bare(host)) !== 'loopback')
  const cleartext = remote.find(({ host, encrypted }) => !encrypted && reachOf(bare(host)) === 'public')
  // A helper that asks which host it has, and sends this secret to its issuer, may add it for that host alone.
  const isUnsure =
    open || secret.doubtful || secret.name.startsWith(PART_OF_STORE) || (testsHost === true && goesHome(secret.name))
  const isOneOfSeveral = isUnsure || (secrets.length > 1 && destinations.some(({ encrypted }) => encrypted))
  if (cleartext) return hit(isOneOfSeveral ? 'possible-leak' : 'secret-leak', cleartext, ' without encryption')

  const foreign = remote.filter(({ host }) => !belongsAt(secret, host))
  const [first] = foreign
  // Text cut from the environment is no named credential, so `credentials+network` would not warn of it.
  const isCutOut = secret.doubtful && secret.name === PART_OF_STORE + ENVIRONMENT
  if (!first || (secret.issuers.length === 0 && !secret.holds && !isCutOut)) return undefined
  // One line that reads several keys by name, such as `env[table[provider]]`, may hand out any of them.
  const alternatives = readAt(secret.path[0] as Site).map(name => ({
    name,
    issuers: issuersOf(name),
    holds: undefined,
  }))
  const isPairedOtherwise = (host: string): boolean =>
    [...secrets, ...alternatives].some(other => belongsAt(other, host))
  // A table of providers: each key has its own host among the choices.
  if (foreign.length < remote.length && secrets.length > 1) return undefined
  // Branches are not tracked: the one that reads this key may not be the one that calls another vendor.
  const isVendor = (host: string): boolean => !secret.holds && VENDORS.some(id => isIssuerHost(id, bare(host)))
  const isOtherBranch = (host: string): boolean => secret.conditional === true && isVendor(host)
  const proven = foreign.find(
    ({ host }) => reachOf(bare(host)) !== 'private' && !isPairedOtherwise(host) && !isOtherBranch(host),
  )
  const isCertain = proven && !isUnsure && foreign.length === remote.length
  // Nobody picks a key up at another vendor's API, so an unproven trip there is left to `credentials+network`.
  if (!isCertain && foreign.every(({ host }) => isVendor(host))) return undefined
  const why = secret.holds || isCutOut ? '' : ', which is not its issuer'
  return hit(isCertain ? 'secret-leak' : 'possible-leak', proven ?? first, why)
}

function judgeDestination({ host, encrypted }: Destination, { site, urls, flows }: Send): Hit[] {
  const hits: Hit[] = []
  const isPublic = reachOf(bare(host)) === 'public'
  const isWebhook = urls.some(url => url.includes(host) && FIXED_WEBHOOK.test(url))
  const kind = isWebhook
    ? 'a webhook whose token is in the code'
    : isDropSite(host)
      ? 'a site for dropping data'
      : isMetadataHost(host)
        ? "a cloud's metadata service"
        : undefined
  if (kind) hits.push({ rule: 'suspicious-destination', site, message: `It contacts ${host}, ${kind}.` })
  const isRaw = isPublic && isIP(host) !== 0
  const upload = flows.find(flow => flow.kind === 'file' || flow.kind === 'conversation')
  if (upload && (kind || isRaw))
    hits.push({ rule: 'data-upload', site, message: `It sends ${upload.name} to ${host}.`, path: upload.path })
  if (isRaw) hits.push({ rule: 'raw-address', site, message: `It contacts ${host}.` })
  if (isPublic && !encrypted && urls.length > 0)
    hits.push({ rule: 'cleartext-http', site, message: `It talks to ${host} without encryption.` })
  return hits
}

export function judgeSend(send: Send, program = NOTHING_ELSE): Hit[] {
  const secrets = send.flows.filter(({ kind }) => kind === 'secret')
  const isLookup = send.api.startsWith('dns.')
  return [
    ...secrets.flatMap(secret => judgeSecret(secret, secrets, send, program) ?? []),
    ...(isLookup ? [] : send.destinations.flatMap(destination => judgeDestination(destination, send))),
  ]
}
