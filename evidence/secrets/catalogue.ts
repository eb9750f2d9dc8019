/** The one definition of what is a secret. */
import { ANY_PREFIX, issuerByPrefix } from './issuers.ts'

/** Shorter values turn up in ordinary traffic by chance, so finding one proves nothing. */
export const MIN_SECRET_LENGTH = 12

export const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*([^]{40,20000}?)\s*-----END /
const KEY_PREFIX = `${ANY_PREFIX}|sk-|[sr]k_live_`
const JWT = String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.`

/** What each key of a known shape starts with. Looking for this alone is several times quicker. */
export const KEY_START = new RegExp(`${KEY_PREFIX}|eyJ`)

/** Finds values that are secrets by their shape alone, in any text. `sk-` shapes a key, though it names no issuer. */
export const KEY_SHAPE = new RegExp(
  String.raw`(?<![\w-])(?:(?:${KEY_PREFIX})(?=[\w.-]{0,80}\d)[\w.-]{20,}|${JWT}[\w-]{16,})`,
)

const SECRET_WORD =
  /(?:^|_)(?:[A-Z]*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY|APPKEY|ACCESSKEY)|KEY|PASS|PWD|PASSPHRASE|CREDENTIALS?|AUTH|AUTHORIZATION|PAT|COOKIE|BEARER)(?:_|\d*$)/
/** A part of each such name. Most texts hold none, and need no closer reading. */
export const MENTION = /pass|pwd|token|secret|key|credential|auth(?!ors?\b)|cookie|bearer|pat(?!h|tern|ch|i)/i
const NOT_THE_SECRET_ITSELF =
  /(?:^|_)(?:PUBLIC|PUBLISHABLE|PUB|ANON|SITE|CACHE|SORT|PRIMARY|PARTITION|IDEMPOTENCY|GPG|STARSHIP|MAX)_|_(?:ID|ENV|REF|FILE|PATH|DIR|URL|URI|HOST|DOMAIN|ENDPOINT|SOCK|NAME|USER|USERNAME|EMAIL|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|SCOPES?|LIMIT|TTL|EXPIRY|EXPIRES|AT|ALGORITHM|FINGERPRINT|COMMAND|HELPER|STORE|MODEL|SERVICE|ACCOUNT)$|^PWD$/
const NOT_A_SECRET_VALUE = new RegExp(
  [
    String.raw`^(?:~|\.{1,2}|[A-Za-z]:)[/\\]|^/(?:[\w.@ -]+/)*(?:[a-z._-]+|[\w-]*\.\w+)$|^/(?:home|Users|root|tmp|var|etc|run|usr|opt|mnt)/`,
    String.raw`^[a-z][a-z\d+.-]*://|\.(?:json|ya?ml|toml|ini|conf|txt|pem|key|crt|p8|p12|pfx|jks|keytab|gpg)$`,
    String.raw`^[\d.,_ :-]+$|^(?:true|false|null|none)$`,
    String.raw`^(?:ssh-(?:rsa|ed25519|dss) |ecdsa-sha2-|-----BEGIN |pk_(?:live|test)_)`,
    String.raw`^\$\{?\w+\}?$|^\{\{.*\}\}$|^<.*>$|^[A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)$`,
    String.raw`^(?:sk-)?(?:[Yy]our|YOUR)[_ -][A-Za-z_ -]+$|^(?:change[_-]?me|placeholder|not[_-]needed|sk-no-key-required)$`,
    String.raw`^(?:\w+[_-])?(?:x{8,}|X{8,}|\*{4,})$`,
  ].join('|'),
)

/** `llm.apiKey`, `api-key` and `API_KEY` in one spelling: upper-case words joined by underscores. */
export function normalName(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z\d]+/g, '_')
    .toUpperCase()
}

/** Whether a variable or setting of this name holds a secret. `MAX_TOKENS` and `SSH_KEY_PATH` do not. */
export function isSecretName(name: string): boolean {
  const normal = normalName(name)
  return SECRET_WORD.test(normal) && !NOT_THE_SECRET_ITSELF.test(normal)
}

/** Whether this is a secret of any length, as opposed to a path, a number, a public key or a placeholder. */
export function isSecret(name: string, value: string): boolean {
  if (PRIVATE_KEY.test(value)) return true
  if (value === '' || NOT_A_SECRET_VALUE.test(value)) return false
  if (isSecretName(name)) return true
  return !/PUBLIC|ANON/i.test(name) && KEY_SHAPE.exec(value)?.[0] === value
}

/** A stretch of a secret that only that secret has, and how many characters of it in a row are proof. */
export interface Telltale {
  text: string
  proof: number
}

const FRAGMENT = 16
/** Longer than any line, or any public part, that a private key shares with its public key. */
const KEY_FRAGMENT = 96

/** Leaves out what a secret shares with public data: a vendor's prefix, a JWT's claims, a key's public half. */
export function telltalesOf(value: string): Telltale[] {
  const lines = PRIVATE_KEY.exec(value)?.[1]
  if (lines !== undefined) {
    const unwrapped = lines.replace(/\s/g, '')
    const middle = unwrapped.length > 2 * KEY_FRAGMENT ? Math.floor(unwrapped.length * 0.45) : 0
    // OpenSSH keys of one type all start with the same line.
    const wrapped = lines.startsWith('b3BlbnNzaC1rZXktdjE') ? lines.slice(100) : lines
    return [wrapped, unwrapped.slice(middle, middle + KEY_FRAGMENT)].map(text => ({ text, proof: KEY_FRAGMENT }))
  }
  const shared = new RegExp(`^${JWT}`).exec(value)?.[0] ?? issuerByPrefix(value)?.prefix ?? ''
  const rest = value.slice(shared.length)
  return [
    {
      text: rest.length >= FRAGMENT ? rest : value,
      proof: rest.length >= FRAGMENT || !shared ? FRAGMENT : value.length,
    },
  ]
}
