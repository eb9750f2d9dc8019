import { isSecretName, KEY_SHAPE } from './catalogue.ts'
import type { Vault } from './vault.ts'

export const REDACTED = '[redacted]'

const WORD_START = String.raw`(?<![\w-])`
/** A colour code, a spelled-out `\n` or `%3D` ends in a letter or digit, and so hides where a key begins. */
const ESCAPE_END = String.raw`(?<=\x1B\[[\d;]{0,20}m|\\[nrt]|%[\dA-F]{2})`
const keyShapes = new RegExp(KEY_SHAPE.source.replace(WORD_START, `(?:${WORD_START}|${ESCAPE_END})`), 'g')
/** `name = value`. With spaces it is as often code, so the value must have a digit and some length. */
const SPACED = /(?<![\w.-])(([\w.-]{1,64}) {1,40}= ["']?)(?=[\w+/=-]{0,80}\d)[\w+/=-]{12,}/g
const PEM = /-----BEGIN [A-Z ]*PRIVATE KEY[^]*?(?:-----END [A-Z ]*-----|$)/g
const URL_LOGIN = /(:\/\/)[^\s/@]{1,512}@/g
const WEBHOOK_PATH = /(\/(?:services|webhooks?|hooks?)\/(?:[\w-]{1,20}\/){0,3})[\w-]{21,}/g
const AUTH_SCHEME = /\b(Bearer|Basic) +[\w+/=.~-]{8,}/gi
const USER_FLAG = /((?:^|\s)(?:-u|--user)[= ]["']?[^\s:]{1,128}:)\S+/g
/** `NAME=value`, `--name value`, `Name: value` and `"name": "value"`. The value is only looked at, so it may hold another. */
const NAMED =
  /(?<![\w-])(?:(--[\w-]{1,64}) +|([\w.-]{1,64})\\?["']?(?:=|: *|(?<=") : *))(?=("(?:[^"\\]|\\.){1,512}"|\\"[^"]{1,512}"|'[^']{1,512}'|[^\s&"',;]{1,4096}))/g

/** A variable, what is masked already, or a scheme whose token follows. A hash or a password may begin with `$` too. */
const NO_VALUE = /^\\?["']?(?:\$(?:[{(]|(?:env:)?[A-Z_][A-Z_\d]*\b|[A-Za-z_]+\b|\d\W*$)|\[redacted|[Bb]earer|[Bb]asic)/

function maskNamed(text: string): string {
  let masked = ''
  let done = 0
  for (const { 0: lead, 1: flag, 2: name, 3: value = '', index } of text.matchAll(NAMED)) {
    if (index < done || NO_VALUE.test(value) || !isSecretName(flag ?? name ?? '')) continue
    masked += text.slice(done, index + lead.length) + REDACTED
    done = index + lead.length + value.length
  }
  return masked + text.slice(done)
}

/** Masks the values that a vault knows, and whatever looks like a secret by its shape or by the name before it. */
export function redact(text: string, vault?: Vault): string {
  text = (vault?.mask(text, REDACTED) ?? text).replace(keyShapes, REDACTED)
  // Most targets are plain paths, which none of the rest can match.
  if (!/[\s=:]/.test(text)) return text
  return maskNamed(
    text
      .replace(PEM, REDACTED)
      .replace(URL_LOGIN, `$1${REDACTED}@`)
      .replace(WEBHOOK_PATH, `$1${REDACTED}`)
      .replace(AUTH_SCHEME, `$1 ${REDACTED}`)
      .replace(SPACED, (whole, lead: string, name: string) => (isSecretName(name) ? lead + REDACTED : whole))
      .replace(USER_FLAG, `$1${REDACTED}`),
  )
}
