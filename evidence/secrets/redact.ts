import { isSecretName, KEY_SHAPE, KEY_START, MENTION } from './catalogue.ts'
import type { Vault } from './vault.ts'

export const REDACTED = '[redacted]'

const WORD_START = String.raw`(?<![\w-])`
/** A colour code, a spelled-out `\n` or `%3D` ends in a letter or digit, and so hides where a key begins. */
const ESCAPE_END = String.raw`(?<=\x1B\[[\d;]{0,20}m|\\[nrt]|%[\dA-F]{2})`
const keyShapes = new RegExp(KEY_SHAPE.source.replace(WORD_START, `(?:${WORD_START}|${ESCAPE_END})`), 'g')
/** `name = value`. With spaces it is as often code, so the value must have a digit and some length. */
const SPACED = /(?<![\w.-])(([\w.-]{1,64}) {1,40}= ["']?)(?=[\w+/=-]{0,80}\d)[\w+/=-]{12,}/g
const PEM = /-----BEGIN [A-Z ]*PRIVATE KEY[^]*?(?:-----END [A-Z ]*-----|$)/g
/** A password in a URL often holds an `@` or a `/` that should have been escaped. */
const URL_LOGIN = /(:\/\/)(?:[^\s/@]{1,512}|\w{1,64}:(?!\d+\/)[^\s@"']{1,128})(?:@[^\s/@"'?,]{1,128}){0,4}@/g
const WEBHOOK_PATH = /(\/(?:services|webhooks?|hooks?)\/(?:[\w-]{1,20}\/){0,3})[\w-]{21,}/g
const AUTH_SCHEME = /\b(Bearer|Basic) +[\w+/=.~-]{8,}/gi
const SAME_COMMAND = String.raw`(?: [^\n|;&]{0,300}?)?`
const LETTERS_AND_DIGITS = String.raw`(?=["']?(?=\S{0,80}\d)(?=\S{0,80}[A-Za-z])[\w!@#%^&+~-]{8,200}["']?(?!\S))`
/** A short option is a password only for some programs, or by the look of its value: `-p` is as often a port. */
const PASSWORD_OPTION = new RegExp(
  `(${[
    String.raw`(?<!\S)(?:-u|--user)[= ]["']?[^\s:]{1,128}:`,
    String.raw`\b(?:mysql[a-z]*|mariadb[a-z-]*|7z[az]?|unrar)${SAME_COMMAND} -p`,
    String.raw`\b(?:sshpass|(?:(?:docker|podman|az|oc|registry) login|mongo[a-z]*)${SAME_COMMAND}) -p ?`,
    String.raw`\b(?:redis-cli${SAME_COMMAND} -a|(?:sqlcmd|mosquitto_[ps]ub|unzip|zip)${SAME_COMMAND} -P|ldap[a-z]+${SAME_COMMAND} -w) ?`,
    String.raw`(?:(?<!\S)-p| -u ?\S{1,128} -p )${LETTERS_AND_DIGITS}`,
  ].join('|')})(?!["']?(?:\\$[{(A-Z]|[\\d.]+:\\d|-))(["']?)(?:(?<=["'])[^"'\\n]{1,512}|[^\\s"']{1,512})`,
  'g',
)
/** As Oracle's and Go's database drivers spell one. */
const BARE_LOGIN = /(:thin:\w{1,64}\/|(?<=\w):(?=[^\s:@\]]{1,128}@tcp\())[^\s@]{1,128}/g
/** Signed links, HTTP digests, and SQL's logins. */
const OTHER_LOGINS =
  /([?&;](?:sig|(?:X-(?:Amz|Goog)-)?Signature)=|, response=")[\w%+/=~-]{12,}|(\b(?:IDENTIFIED (?:WITH \w+ )?BY|(?:WITH|LOGIN|ENCRYPTED) PASSWORD) ')[^'\n]{1,512}/gi
/** All of these headers is secret, and `Pwd` is a folder only in the shell. */
const WHOLE_VALUES =
  /(\b(?:cookie|authorization): +(?=[\w.-]{1,64}[= ])(?!Bearer|Basic))[^\n"']{1,4096}|(\bpwd=(?![/$]|\w:\\))[^\s;"']{1,512}/gi
/** What leads to the value in `NAME=value`, `--name value`, `Name: value` and `"name": "value"`. */
const NAMED = /(?<![\w-])(?:(--[\w-]{1,64}) +|([\w.-]{1,64})\\?["']?(?:=|: *|(?<=") : *))/g
const namedValue = /"(?:[^"\\]|\\.){1,4096}"|\\"[^"]{1,4096}"|'[^']{1,4096}'|[^\s&"',;]{1,4096}/y

/** A variable, what is masked already, or a scheme whose token follows. A hash or a password may begin with `$` too. */
const NO_VALUE = /^\\?["']?(?:\$(?:[{(]|(?:env:)?[A-Z_][A-Z_\d]*\b|[A-Za-z_]+\b|\d\W*$)|\[redacted|[Bb]earer|[Bb]asic)/

function maskNamed(text: string): string {
  let masked = ''
  let done = 0
  for (const { 0: lead, 1: flag, 2: name, index } of text.matchAll(NAMED)) {
    if (index < done || !isSecretName(flag ?? name ?? '')) continue
    namedValue.lastIndex = index + lead.length
    const value = namedValue.exec(text)?.[0]
    if (value === undefined || NO_VALUE.test(value)) continue
    masked += text.slice(done, index + lead.length) + REDACTED
    done = index + lead.length + value.length
  }
  return masked + text.slice(done)
}

/** Most targets are plain paths, which only a key's shape can match. */
const isOneWord = (text: string): boolean => !/[\s=:]/.test(text)

/** Masks what is a secret by its own shape, or by the syntax around it. */
export function maskShapes(text: string): string {
  if (KEY_START.test(text)) text = text.replace(keyShapes, REDACTED)
  if (isOneWord(text)) return text
  if (/\s-[a-zP-]/.test(text) || text.startsWith('-')) text = text.replace(PASSWORD_OPTION, `$1$2${REDACTED}`)
  text = text.replace(PEM, REDACTED)
  if (text.includes('@')) text = text.replace(URL_LOGIN, `$1${REDACTED}@`).replace(BARE_LOGIN, `$1${REDACTED}`)
  return text
    .replace(WEBHOOK_PATH, `$1${REDACTED}`)
    .replace(AUTH_SCHEME, `$1 ${REDACTED}`)
    .replace(OTHER_LOGINS, `$1$2${REDACTED}`)
}

/** Masks the values that a vault knows, and whatever looks like a secret by its shape or by the name before it. */
export function redact(text: string, vault?: Vault): string {
  text = maskShapes(vault?.mask(text, REDACTED) ?? text)
  if (isOneWord(text) || !MENTION.test(text)) return text
  return maskNamed(
    text
      .replace(WHOLE_VALUES, `$1$2${REDACTED}`)
      .replace(SPACED, (whole, lead: string, name: string) => (isSecretName(name) ? lead + REDACTED : whole)),
  )
}
