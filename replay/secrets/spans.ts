/**
 * Says which parts of a text are secrets. The journal's redactor proposes them. It may mask too much, as a log can
 * afford and a replay cannot, so what is plainly a word or an identifier is let through here.
 */
import { isSecretName, KEY_SHAPE } from '../../evidence/secrets/catalogue.ts'
import { redact, REDACTED } from '../../evidence/secrets/redact.ts'
import { findInjections } from '../../judge/injection.ts'
import { claimBy, isSecretUnder, RANDOM } from './names.ts'
import { gapsBetween, holdsPlaceholder, isHiddenAlready } from './placeholders.ts'

export type Hide = (secret: string) => string

/** Where a masked span stands. */
interface Setting {
  before: string
  after: string
}

const ASSIGNMENT = /(?<![\w.-])(([\w.-]{1,64}) {1,40}:?= (\\?["']|))([^\s"'\\,;]{1,4096})/g
/** `options.password`, `readKey(` and `Promise<`. */
const EXPRESSION =
  /^(?:[A-Za-z_$]{1,40}\??\.){0,8}[A-Za-z_$]{1,40}(?:\(|<|\[(?:\]|$))|^(?:this|self|options|config|process|env|args|params|props)\.[A-Za-z_.]+$/
/** Made of words, as `OAuth2Token` and `login.accessToken` are. */
const IDENTIFIER = /^(?:[_$.?]{0,2}[A-Z]{0,4}[a-z]{2,16}\d?(?![a-z\d])){1,12}[)\]>}:]{0,3}$/
const MAX_NESTING = 3
const NAME_BEFORE = /(?<![\w.-])([\w.-]+)\\?["']?(?:=|(?: ?:)? *)$/

/** A URL's `user:password`, or a token in the place of either. `git@` is neither. */
function hideLogin(login: string, hide: Hide): string {
  const [, user = '', password] = /^(\[redacted:\w+\]|[^:]*)(?::(.*))?$/s.exec(login) ?? []
  const shown = KEY_SHAPE.test(user) || RANDOM.test(user) ? hide(user) : user
  return password === undefined ? shown : `${shown}:${isHiddenAlready(password) ? password : hide(password)}`
}

/** Servers return much source code, where a secret's name is followed by a type or a variable. */
function isCode(name: string, value: string, { before, after }: Setting): boolean {
  if (value === name || EXPRESSION.test(value)) return true
  const isInList = before.endsWith(': ') && (/^(?:[,;)}]| [|=}])/.test(after) || /[\]>:]$/.test(value))
  return isInList && claimBy(name) !== 'password' && IDENTIFIER.test(value)
}

/** Hides a span, or the part of it that is secret, and keeps its quotes and a full stop. */
function hideSpan(span: string, { before, after }: Setting, hide: Hide, depth: number): string {
  // An order to the model must not get past the lint, or a reader, by posing as a password.
  if (span.includes(' ') && findInjections(span).length > 0)
    return span.replace(/\S+/g, word => hideInText(word, hide, depth + 1))
  if (span.startsWith('-----BEGIN')) return hide(span)
  if (before.endsWith('://')) return hideLogin(span, hide)
  const open = /^ *(?:\\?["'])?/.exec(span)?.[0] ?? ''
  const isQuoted = open.trim() !== ''
  const close = (isQuoted ? /\\?["']$/ : /[.\\)}]{1,4}$/).exec(span.slice(open.length).slice(-4))?.[0] ?? ''
  const value = span.slice(open.length, span.length - close.length)
  if (isHiddenAlready(value) || (depth >= MAX_NESTING && holdsPlaceholder(value))) return span
  const name = /(?:Bearer|Basic) $/i.test(before) ? 'token' : (NAME_BEFORE.exec(before)?.[1] ?? '')
  const isSecretHere = isSecretName(name)
    ? isSecretUnder(name, value) && (isQuoted || !isCode(name, value, { before, after: close + after }))
    : !holdsPlaceholder(value)
  // What is no secret itself may hold one, as `key=db://me:PASSWORD@host` does.
  const isHidden = isSecretHere || KEY_SHAPE.exec(value)?.[0] === value || depth >= MAX_NESTING
  return open + (isHidden ? hide(value) : hideInText(value, hide, depth + 1)) + close
}

/** Lays what `mask` makes of a text over that text, and lets `change` rewrite each masked span. */
export function changeMasked(
  text: string,
  mask: (text: string) => string,
  change: (span: string, setting: Setting) => string,
): string {
  // The text's own marks could not be told from the new ones.
  if (text.includes(REDACTED))
    return text
      .split(REDACTED)
      .map(part => changeMasked(part, mask, change))
      .join(REDACTED)
  const masked = mask(text)
  const parts = masked === text ? [] : masked.split(REDACTED)
  const spans = parts.length > 0 ? gapsBetween(parts, text) : undefined
  if (!spans) return masked
  const changed = spans.map((span, at) => change(span, { before: parts[at]!.slice(-80), after: parts[at + 1]! }))
  return parts.map((part, at) => part + (changed[at] ?? '')).join('')
}

/** `name = value` with spaces, as in settings files. Unquoted, it is more often code, so the value has to look random. */
function hideAssigned(text: string, hide: Hide): string {
  if (!text.includes('= ')) return text
  return text.replace(ASSIGNMENT, (whole, lead: string, name: string, quote: string, value: string) =>
    (quote || RANDOM.test(value)) && isSecretUnder(name, value) ? lead + hide(value) : whole,
  )
}

/** Hides what is a secret by its shape, or by the name before it. */
export function hideInText(text: string, hide: Hide, depth = 0): string {
  const masked = changeMasked(text, redact, (span, setting) => hideSpan(span, setting, hide, depth))
  return hideAssigned(masked, hide)
}
