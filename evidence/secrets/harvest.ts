/** Takes secrets, and the endpoints that were configured with them, out of environments and settings files. */
import { win32 } from 'node:path'
import { parseEnv } from 'node:util'
import { destinationOfUrl, normalHost } from '../destination.ts'
import { attempt } from '../disk.ts'
import { parseYaml } from '../yaml.ts'
import { isRecord } from '../values.ts'
import { isSecret, isSecretName, normalName, PRIVATE_KEY } from './catalogue.ts'
import { issuerByPrefix, issuersByName } from './issuers.ts'
import { entriesOfRecord } from './records.ts'

export interface FoundSecret {
  name: string
  value: string
  /** What ties it to endpoints: see `Endpoint.tags`. */
  tags: string[]
  /** Hosts that stand in the same URL or login entry. */
  hosts: string[]
}

export interface Endpoint {
  host: string
  /**
   * The secrets it was configured with: `name:X` is the secret called X, `stem:X` those whose names start alike, and
   * `issuer:X` those of an issuer. `proxy` marks a proxy, and `section:X` a base URL of X that names no secret.
   */
  tags: string[]
}

export interface Harvest {
  secrets: FoundSecret[]
  endpoints: Endpoint[]
}

const ROLE_WORDS =
  /(?:(?:^|_)(?:API|APIKEY|KEY|TOKEN|SECRET|AUTH|ACCESS|REFRESH|BOT|APP|CLIENT|PASSWORD|PASS|PAT|BASE|BASEURL|URL|URI|ENDPOINT|HOST|HOSTNAME|SERVER|ADDR|ADDRESS|DOMAIN|REGISTRY|RELAY|PROXY))+$/
const HOST_NAME = /(?:^|_)(?:HOST|HOSTNAME|SERVER|ENDPOINT|ADDR|ADDRESS|DOMAIN)$/
const BASE_URL_NAME = /(?:BASE_?URL|API_BASE|API_URL|ENDPOINT)$/
const MAX_DEPTH = 12

const stemTag = (name: string): string => `stem:${normalName(name).replace(ROLE_WORDS, '')}`
const issuerTags = (name: string): string[] => issuersByName(normalName(name)).map(id => `issuer:${id}`)

/**
 * In `llm-deepseek.apiKey` the section is the issuer. In `github-review.apiKey` it is a plugin, whose key may as well be
 * a model's.
 */
function issuerTagsIn(name: string): string[] {
  const leaf = name.slice(name.lastIndexOf('.') + 1)
  const words = normalName(name).replace(ROLE_WORDS, '').split('_')
  const telling = words.filter(word => !/^(?:LLM|DSH|PI|AI|CONFIG|PROVIDERS?|COM|OAUTH)$/.test(word))
  // `openai-codex` names one issuer twice.
  const isAllIssuer = new Set(telling.map(word => issuersByName(word)[0] ?? word)).size === 1
  const near = issuerTags(name).map(tag => tag.replace('issuer:', 'near:'))
  return leaf === name || isAllIssuer ? issuerTags(name) : [...issuerTags(leaf), ...near]
}

function hostIn(name: string, value: string): string | undefined {
  if (value.includes('://')) return destinationOfUrl(value)?.host
  return /^[\w-]+(?:\.[\w-]+)*(?::\d+)?$/.test(value) && HOST_NAME.test(normalName(name))
    ? normalHost(value.replace(/:\d+$/, ''))
    : undefined
}

/** A URL's password, its secret query values and, for a webhook, the token in its path. They belong at that URL's host. */
export function secretsInUrl(name: string, text: string): FoundSecret[] {
  const host = destinationOfUrl(text)?.host
  if (host === undefined) return []
  const url = new URL(text)
  const userInfo = url.password || (issuerByPrefix(url.username) ? url.username : '')
  const values = [attempt(() => decodeURIComponent(userInfo)) ?? userInfo]
  for (const [key, value] of url.searchParams) if (isSecret(key, value)) values.push(value)
  if (/hook/i.test(name + text)) values.push(...url.pathname.split('/').filter(part => part.length >= 16))
  return values.filter(Boolean).map(value => ({ name, value, tags: [], hosts: [host] }))
}

/** `name` is the whole name, such as `llm-deepseek.apiKey`; its last part decides whether the value is a secret. */
export function secretsIn(name: string, value: string, key: string = name): FoundSecret[] {
  if (/^\w[\w+.-]*:\/\//.test(value)) return secretsInUrl(name, value)
  const bare = value.trim().replace(/^(?:Bearer|Basic|Token|Bot) +/i, '')
  if (!isSecret(key, bare)) return []
  const prefixed = issuerByPrefix(bare)
  const tags = [`name:${name}`, stemTag(name), ...issuerTagsIn(name), ...(prefixed ? [`issuer:${prefixed.id}`] : [])]
  // A key kept in a variable often has its line breaks spelled out.
  return [{ name, value: PRIVATE_KEY.test(bare) ? bare.replaceAll('\\n', '\n') : bare, tags, hosts: [] }]
}

export function harvestVariables(variables: Record<string, string | undefined>): Harvest {
  const harvest: Harvest = { secrets: [], endpoints: [] }
  for (const [name, value] of Object.entries(variables)) {
    if (!value) continue
    harvest.secrets.push(...secretsIn(name, value))
    const host = hostIn(name, value)
    if (host === undefined) continue
    // `API_KEY` goes with `BASE_URL`, but not with a bare `HOST` or `URL`, which could be anything's.
    const stem = stemTag(name) !== stemTag('') || /BASE|API/i.test(name) ? [stemTag(name)] : []
    const isProxy = /^(?:https?|all|socks)_proxy$/i.test(name)
    harvest.endpoints.push({
      host,
      tags: isProxy ? ['proxy'] : [...stem, ...issuerTags(name)],
    })
  }
  return harvest
}

/** Walks parsed settings. An endpoint goes with the secrets set or named in its own mapping, or one level down. */
export function harvestTree(
  tree: unknown,
  path: string[] = [],
  harvest: Harvest = { secrets: [], endpoints: [] },
): Harvest {
  if (path.length > MAX_DEPTH) return harvest
  if (Array.isArray(tree)) {
    for (const item of tree) {
      if (typeof item === 'string') harvest.secrets.push(...secretsIn(path.join('.'), item, ''))
      else harvestTree(item, isRecord(item) && typeof item.id === 'string' ? [item.id] : path, harvest)
    }
  }
  if (!isRecord(tree)) return harvest
  const nameOf = (key: string): string => [...path, key].join('.')
  const named: string[] = []
  const nested = Object.entries(tree).flatMap(([key, value]) =>
    isRecord(value) ? Object.entries(value).map(([inner, text]): [string, unknown] => [`${key}.${inner}`, text]) : [],
  )
  for (const [key, value] of [...Object.entries(tree), ...nested]) {
    if (typeof value !== 'string') continue
    const leaf = key.slice(key.lastIndexOf('.') + 1)
    const variables =
      leaf === '__jsExpr' || /key|token|secret|credential|auth|password/i.test(leaf)
        ? value.match(/\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b/g)
        : null
    named.push(...(variables ?? []).map(variable => `name:${variable}`))
    if (isSecret(leaf, value.replace(/^Bearer +/i, ''))) named.push(`name:${nameOf(key)}`)
  }
  for (const [key, value] of Object.entries(tree)) {
    if (typeof value !== 'string') {
      harvestTree(value, [...path, key], harvest)
      continue
    }
    // A mapping that is keyed by a host, as in the GitHub CLI's file, holds that host's login.
    const hosts = path.flatMap(
      part => destinationOfUrl(part)?.host ?? (/^[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}$/.test(part) ? part : []),
    )
    harvest.secrets.push(
      ...secretsIn(nameOf(key), value, key).map(found => ({ ...found, hosts: [...found.hosts, ...hosts] })),
    )
    const host = hostIn(key, value)
    if (host === undefined) continue
    const isBase = BASE_URL_NAME.test(normalName(key))
    const tags = [...named, ...(isBase ? issuerTags(nameOf(key)) : issuerTags(key))]
    if (/^[A-Z\d_]+$/.test(key)) tags.push(stemTag(key))
    if (isBase && tags.length === 0) tags.push(`section:${path[0]}`)
    harvest.endpoints.push({ host, tags })
  }
  return harvest
}

/** INI, TOML, `.npmrc`, `.netrc`, lists of URLs and files that are one bare token. */
function harvestLines(text: string, file: string): Harvest {
  const secrets: FoundSecret[] = []
  const endpoints: Endpoint[] = []
  const at = (host: string, found: FoundSecret[]): FoundSecret[] =>
    found.map(each => ({ ...each, hosts: [normalHost(host)] }))
  for (const [, host = '', value = ''] of text.matchAll(
    /\bmachine\s+(\S+)(?:\s+(?:login|account)\s+\S+)*\s+password\s+(\S+)/g,
  )) {
    secrets.push(...at(host, secretsIn(`${host} password`, value, 'password')))
  }
  const whole = text.trim()
  for (const line of text.split(/\r?\n/).map(each => each.trim())) {
    const [, host, key, value] = /^(?:\/\/([^/:]+)\S*:)?([\w.-]+)\s*=\s*["']?(.*?)["']?$/.exec(line) ?? []
    const variable = /^\$\{(\w+)\??\}$/.exec(value ?? '')?.[1]
    if (host && variable) endpoints.push({ host: normalHost(host), tags: [`name:${variable}`] })
    else if (key === undefined || value === undefined) {
      if (line.includes('://') || (line === whole && !line.includes(' ')))
        secrets.push(...secretsIn(file, line, 'token'))
    } else secrets.push(...(host ? at(host, secretsIn(`${host} ${key}`, value, key)) : secretsIn(key, value)))
  }
  return { secrets, endpoints }
}

/** Reads a credential or settings file in the format that its name and first character point to. */
export function harvestFile(path: string, text: string): Harvest {
  const file = win32.basename(path)
  if (/^\.env(?:\.|$)|\.env$/i.test(file)) return harvestVariables(parseEnv(text))
  if (text.trimStart().startsWith('-----BEGIN')) return { secrets: secretsIn(file, text), endpoints: [] }
  const structured = /\.(?:json|ya?ml)$|^config$/i.test(file) || text.startsWith('{')
  const tree = structured ? attempt(() => parseYaml(text, path)) : undefined
  if (typeof tree !== 'object' || tree === null) return harvestLines(text, file)
  if (file.toLowerCase() !== '.credentials.yaml' || !isRecord(tree)) return harvestTree(tree)
  // DSH's file is a flat map of names to values, or from 0.1.1 that map under `refs`, beside `records`.
  const refs = [
    ...Object.entries(isRecord(tree.refs) ? tree.refs : tree).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    ),
    ...Object.entries(isRecord(tree.records) ? tree.records : {}).flatMap(([key, each]) => entriesOfRecord(key, each)),
  ]
  const harvest = harvestVariables(Object.fromEntries(refs))
  for (const [name, value] of refs)
    if (!isSecretName(name) && !hostIn(name, value)) harvest.secrets.push(...storedSecret(name, value))
  return harvest
}

/** What is kept in DSH's credential store is a secret whatever its name, unless the name says that it is an id. */
export function storedSecret(name: string, value: string): FoundSecret[] {
  return secretsIn(name, value, /(?:^|_)(?:ID|USER|USERNAME|EMAIL|NAME|MODEL|HOST)$/i.test(name) ? name : 'secret')
}
