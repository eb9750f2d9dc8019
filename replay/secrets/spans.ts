/**
 * Says which parts of a text are secrets. The journal's redactor proposes them. It may mask too much, as a log can
 * afford and a replay cannot, so what is plainly a word or an identifier is let through here.
 */
import { LRUCache } from 'lru-cache'
import { isSecret, isSecretName, KEY_SHAPE, normalName } from '../../evidence/secrets/catalogue.ts'
import { redact, REDACTED } from '../../evidence/secrets/redact.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { gapsBetween, holdsPlaceholder, PLACEHOLDER } from './placeholders.ts'

export type Hide = (secret: string) => string

/** What a name says of its value: nothing; that it is a secret if it looks random; unless it is a word; or always. */
type Claim = 'none' | 'key' | 'token' | 'credential' | 'password'

const claims = new LRUCache<string, Claim>({ max: 2000 })
const MAX_NAME = 128
const WORDS = /^(?:[A-Za-z][a-z]{0,14}\W{0,2}(?: |$))+$/
const TYPE_OR_FILLER =
  /^(?:str(?:ing)?|number|bool(?:ean)?|any|undefined|null|true|false|required|optional|redacted|the|an?|your|[*.…{[(]+|x{3,}|<[\w -]+>|\$\{\w+\})\W?$/i
export const RANDOM = /^(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=-]{16,}$/
export const SCHEME = /^(?:Bearer|Basic|Token|Bot) +/i
const ASSIGNMENT = /(?<![\w.-])(([\w.-]{1,64}) {1,40}:?= (\\?["']|))([^\s"'\\,;]{1,4096})/g
/** A colour code, `\n` or `%3D` ends in a letter or digit, and so hides where a key begins. */
// oxlint-disable-next-line no-control-regex
const AFTER_ESCAPE = /(\u001B\[[\d;]{0,20}m|\\[nrt]|%[\dA-F]{2})([\w.-]{20,})/g
/** `options.password` and `readKey(`. */
const CODE =
  /^[A-Za-z_$]{1,40}(?:\.[A-Za-z_$]{1,40}){0,8}\(|^(?:this|self|options|config|process|env|args|params|props)\.[A-Za-z_.]+$/
const NAME_BEFORE = /([\w.-]+)\\?["']?(?:=|:? *)$/

const isHiddenAlready = (value: string): boolean => value === REDACTED || value.replace(PLACEHOLDER, '') === ''

function claimOf(name: string): Claim {
  const normal = normalName(name)
  if (!isSecretName(name) || /(?:PROGRESS|PAGE|PAGINATION|NEXT|CONTINUATION|SYNC)_?TOKEN$/.test(normal)) return 'none'
  if (/PASS(?:WORD|WD|PHRASE)$/.test(normal)) return 'password'
  if (/^_?(?:TOKEN|AUTH|PASS|PAT|COOKIE)$/.test(normal)) return 'token'
  const isPlainKey = !/API|ACCESS|SECRET|PRIVATE|APP|AUTH|SIGN|CRYPT|MASTER|LICEN|SESSION|TOKEN|PASS/.test(normal)
  return isPlainKey && /(?:^|_)KEY(?:_|$)/.test(normal) ? 'key' : 'credential'
}

export function claimBy(name: string): Claim {
  return name.length > MAX_NAME ? 'none' : getOrCreate<string, Claim>(claims, name, () => claimOf(name))
}

/** `{ key: 'PROJ-7' }` and `{ token: 'comma' }` hold no secret; `{ password: '1234' }` does. */
export function isSecretUnder(name: string, value: string): boolean {
  const claim = claimBy(name)
  if (claim === 'none' || isHiddenAlready(value)) return false
  if (claim === 'password') return !TYPE_OR_FILLER.test(value)
  if (claim === 'key') return RANDOM.test(value)
  const isProse = value.length < 200 && (claim === 'token' ? WORDS : TYPE_OR_FILLER).test(value)
  return !isProse && (isSecret(name, value.slice(0, 4096)) || /^\d{8,}$/.test(value))
}

/** A URL's `user:password`, or a token in the place of either. `git@` is neither. */
function hideLogin(login: string, hide: Hide): string {
  const [, user = '', password] = /^(\[redacted:\w+\]|[^:]*)(?::(.*))?$/s.exec(login) ?? []
  const shown = KEY_SHAPE.test(user) || RANDOM.test(user) ? hide(user) : user
  return password === undefined ? shown : `${shown}:${isHiddenAlready(password) ? password : hide(password)}`
}

/** Hides a span that follows `before`, or the part of it that is secret, and keeps its quotes and a full stop. */
function hideSpan(span: string, before: string, hide: Hide): string {
  if (span.startsWith('-----BEGIN')) return hide(span)
  if (before.endsWith('://')) return hideLogin(span, hide)
  const open = /^ *(?:\\?["'])?/.exec(span)?.[0] ?? ''
  const close = (open.trim() ? /\\?["']$/ : /[.\\)}]{1,4}$/).exec(span.slice(open.length).slice(-4))?.[0] ?? ''
  const value = span.slice(open.length, span.length - close.length)
  if (isHiddenAlready(value)) return span
  const name = /(?:Bearer|Basic) $/i.test(before) ? 'token' : (NAME_BEFORE.exec(before)?.[1] ?? '')
  if (open.trim() === '' && (value === name || CODE.test(value))) return span
  const isHidden = KEY_SHAPE.test(value) || (isSecretName(name) ? isSecretUnder(name, value) : !holdsPlaceholder(value))
  return isHidden ? open + hide(value) + close : span
}

/** Lays `masked` over the text that it was made from, and lets `change` rewrite each masked span. */
export function changeMasked(text: string, masked: string, change: (span: string, before: string) => string): string {
  if (masked === text) return text
  const parts = masked.split(REDACTED)
  const spans = gapsBetween(parts, text)
  if (!spans) return masked
  return parts.map((part, at) => (at < spans.length ? part + change(spans[at]!, part.slice(-80)) : part)).join('')
}

/** `name = value` with spaces, as in settings files. Unquoted, it is more often code, so the value has to look random. */
function hideAssigned(text: string, hide: Hide): string {
  if (!text.includes('= ')) return text
  return text.replace(ASSIGNMENT, (whole, lead: string, name: string, quote: string, value: string) =>
    (quote || RANDOM.test(value)) && isSecretUnder(name, value) ? lead + hide(value) : whole,
  )
}

/** Hides what is a secret by its shape, or by the name before it. */
export function hideInText(text: string, hide: Hide): string {
  const masked = changeMasked(text, redact(text), (span, before) => hideSpan(span, before, hide))
  return hideAssigned(masked, hide).replace(
    AFTER_ESCAPE,
    (_, escape: string, word: string) => escape + hideInText(word, hide),
  )
}
