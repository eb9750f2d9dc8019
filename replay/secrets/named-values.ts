/** Finds the secrets in a text that a name stands before: in settings, headers, code, commands and prose. */
import { MENTION } from '../../evidence/secrets/catalogue.ts'
import { claimBy, hasClaim, isSecretUnder, SCHEME } from './names.ts'

/** A stretch of a text that is a secret. */
export interface Span {
  start: number
  value: string
}

/** A name, and how it leads to what stands at `at`. */
interface Lead {
  name: string
  at: number
  /** Such as `=`, ` = `, `: ` or ` is `. */
  joint: string
  /** How far in the name stands, if it is the first thing on its line. */
  indent?: number
}

const MAX_VALUE = 20_000
const MAX_UNQUOTED = 4096
const MAX_KEY = 256
const MAX_NAME = 64
const QUOTE = String.raw`(?:\\*["']|&quot;|\*\*|\x1B\[[\d;]*m){0,2}`
const NAME_CHARACTER = /[\w.-]/
const mentions = new RegExp(MENTION, 'gi')
const restOfName = /[\w.-]{0,64}/y
const joints = new RegExp(
  String.raw`${QUOTE}\]?([ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:)|%3D|\|(?!\|))(?:\*\*(?= ))?[ \t]{0,80}| is:? |(?<=["']), ?(?=["'])|[ \t]{1,80})`,
  'y',
)
/** `name: DB_PASSWORD` and then `value:`, in YAML or JSON; and a field of a multipart form. */
const valueField = new RegExp(
  String.raw`${QUOTE},?\s{1,80}(?:${QUOTE}[A-Za-z]{0,12}[Vv]alue${QUOTE} ?[:=] ?)|${QUOTE},${QUOTE}[A-Za-z]{0,12}[Vv]alue${QUOTE}:|"\r\n\r\n`,
  'y',
)
const AFTER_LABEL = /(?:name|key)\\*["']? ?[:=] ?\\*["']?$/i
const LINE_START = /(?:^|\n)([ \t]*(?:[-*><|] )?)(?:export |ENV |set )?(?:["']|\*\*)?$/
const OPENING_QUOTE = /^([bfru](?=["']))?('''|"""|\\*["']|`|&quot;)/
/** `&`, `;` and `,` end a value only before a space or the next name. */
const UNQUOTED =
  /^(?:[^\s"'`&;,\\]|["'`](?=\w)|\\(?![nrt"'\\])|[&;,](?![\s&"'\\]|$|(?:amp;)?[\w. -]{1,40}(?:\[\w*\])?=|\w{1,40}:))+/
const NEXT_SETTING = /\s+#.*|\s+[\w.-]+=.*|[,;] +["']?[\w.-]+["']?[:=].*|[,;]?\s*$/
const VARIABLE = /^\$(?:[{(]|(?:env:)?[A-Z_][A-Z_\d]*\b|[A-Za-z_]+\b|\d\W*$)/
/** `options.password`, `readKey(` and `Promise<`. */
const EXPRESSION =
  /^[!(&*]{0,2}(?:[A-Za-z_$]{1,40}\d{0,2}(?:\??\.|::|->)){0,8}[A-Za-z_$]{1,40}\d{0,2}(?:\(|<|\[(?:[\]"']|[a-z\d]{1,9}\]|$))|^(?:this|self|options|config|settings|process|env|args|params|props)\.[A-Za-z_.]+$|^[[{(]|^(?:[A-Z][a-z]{2,20}|dict|list|tuple)\[[A-Za-z]/
const PROPERTY = /^(?:[A-Za-z_$][\w$]{0,40}[?!]?\.){1,8}[A-Za-z_$]{1,40}$/
/** Made of words, as `OAuth2Token` and `login.accessToken` are. */
const IDENTIFIER = /^(?:[_$.?]{0,2}[A-Z]{0,4}[a-z]{2,16}\d?(?![a-z\d])){1,12}[)\]>}:]{0,3}$/
const SENTENCE = /^(?:must|should|cannot|can|is|was|not|no|please|click|enter|use|too|at|it|this|invalid|wrong) /i
/** No word or number, but something that was made up. */
const MADE_UP = /^(?![\w-]+=[^=])(?=.*[A-Za-z])(?=.*[\d!@#%^&+])[^\s()<>[\]{}/]{8,}$/
const COOKIE = /(?<![^\s;])(?!(?:path|domain|expires|max-age|samesite)=)[\w.-]{1,64}="?([^\s;"'\\]{8,})/gi
const INI_SECTION = /^\[[\w .:"/-]{1,80}\]\r?$/m

/** The value at `start`, less a scheme before it, if its name makes it a secret. */
export function spansOf(name: string, start: number, text: string): Span[] {
  const scheme = SCHEME.exec(text)?.[0] ?? ''
  const value = text.slice(scheme.length)
  const isPlain = !VARIABLE.test(value) && !value.startsWith('-----BEGIN')
  return isPlain && isSecretUnder(name, value) ? [{ start: start + scheme.length, value }] : []
}

/** Each name that has a claim, with its place. Finding them by their telling part skips most of a text quickly. */
function* namesIn(text: string): Generator<{ name: string; start: number; end: number }> {
  for (let end = 0; ;) {
    mentions.lastIndex = end
    const hit = mentions.exec(text)
    if (!hit) return
    let start = (restOfName.lastIndex = hit.index)
    end = start + (restOfName.exec(text)?.[0].length ?? 1)
    while (hit.index - start < MAX_NAME && NAME_CHARACTER.test(text[start - 1] ?? '')) start--
    // An escape or a colour code ends in a letter or a digit, which is no part of the name.
    const lead = text.slice(Math.max(0, start - 4), hit.index + 1)
    start += /(?<=\\)[nrt]|(?<=%)[\dA-F]{2}|(?<=\[|\d;)\d{1,3}m/.exec(lead)?.[0].length ?? 0
    const name = text.slice(start, end)
    const isKey = /^key$/i.test(name) && /(?:api|access|secret) $/i.test(text.slice(Math.max(0, start - 7), start))
    if (isKey || hasClaim(name)) yield { name: isKey ? 'apiKey' : name, start, end }
  }
}

function quoted(name: string, at: number, rest: string, quote: string): Span[] {
  let end = rest.indexOf(quote, quote.length)
  while (rest[end - 1] === '\\' && rest[end - 2] !== '\\') end = rest.indexOf(quote, end + 1)
  const value = rest.slice(quote.length, end)
  return end > 0 && (quote.length > 2 || !value.includes('\n')) ? spansOf(name, at + quote.length, value) : []
}

/** YAML's block, or one value or a list on the lines below. Lines that have names of their own are left to those. */
function below({ name, at, indent = 0 }: Lead, rest: string): Span[] {
  const [head = ''] = rest.split('\n', 1)
  const spans: Span[] = []
  for (const { 1: line = '', index } of rest.matchAll(/\n([^\n]*)/g)) {
    const [, lead = '', value = ''] = /^(\s*(?:- )?["']?)(.*?)["']?,?\r?$/.exec(line) ?? []
    const isBlock = head.trim() !== ''
    if (lead.length <= indent || value.startsWith('-----') || (!isBlock && /\s|:$|[;({]$/.test(value))) break
    spans.push(...spansOf(name, at + index + 1 + lead.length, value))
  }
  return spans
}

function listed(name: string, at: number, rest: string): Span[] {
  const list = /^\[(?:\s*(["']).{1,512}?\1,?){1,100}/.exec(rest)?.[0] ?? ''
  return [...list.matchAll(/(["'])(.*?)\1/g)].flatMap(({ 2: value = '', index }) =>
    spansOf(name, at + index + 1, value),
  )
}

/** Servers return much source code, where a secret's name is followed by a type or a variable. */
function isCode({ name, joint }: Lead, value: string, after: string, isIni: () => boolean): boolean {
  if (value.toLowerCase() === name.replace(/^-+/, '').toLowerCase()) return true
  if (joint === '=' && /^[A-Z\d_]+$/.test(name)) return false
  const isAssigned = / =|:=/.test(joint)
  if (isAssigned && isIni()) return false
  if (EXPRESSION.test(value) || (PROPERTY.test(value) && (isAssigned || /^(?:[,;)}]| [}|=])/.test(after)))) return true
  if (isAssigned) return !MADE_UP.test(value.replaceAll('/', '')) || IDENTIFIER.test(value)
  const isInList = joint === ': ' && (/^(?:[,;)}]| [|=}(])/.test(after) || /[\]>:]$/.test(value))
  return isInList && claimBy(name) !== 'password' && IDENTIFIER.test(value)
}

function unquoted(lead: Lead, rest: string, line: string, isIni: () => boolean): Span[] {
  const { name, at, joint, indent } = lead
  const scheme = SCHEME.exec(line)?.[0] ?? ''
  const whole = UNQUOTED.exec(line.slice(scheme.length))?.[0] ?? ''
  const word = whole.replace(joint === '%3D' ? /%26.*/ : /\/?>$|<\/.*|[.)}]{1,4}:?$/, '')
  const after = rest.slice(scheme.length + word.length)
  // With no sign between them, a name and a word are most often prose.
  if (!/[=:%]/.test(joint) && !name.startsWith('--') && !MADE_UP.test(word)) return []
  if (word === '' || SENTENCE.test(line) || isCode(lead, word, after, isIni)) return []
  const spans = spansOf(name, at, scheme + word)
  const isPassword = claimBy(name) === 'password'
  if (scheme || !/[=:]/.test(joint) || spans.length === 0) return spans
  if (!isPassword && joint === ': ' && /^[a-z]+ [a-z]+\b/.test(line)) return []
  // On a line of its own, a password runs to the end of it.
  const setting = indent !== undefined && isPassword ? line.slice(0, 512).replace(NEXT_SETTING, '') : whole
  const isLonger = indent !== undefined && setting.length > word.length && !/ [&|;(=]|\\n/.test(setting)
  return isLonger ? spansOf(name, at, setting) : spans
}

function valuesAfter(lead: Lead, text: string, isIni: () => boolean): Span[] {
  const { name, at, joint, indent } = lead
  const rest = text.slice(at, at + MAX_VALUE)
  const [, prefix = '', quote] = OPENING_QUOTE.exec(rest) ?? []
  const isSigned = /[=:]/.test(joint)
  if (quote) {
    const spans = quoted(name, at + prefix.length, rest.slice(prefix.length), quote)
    // As in `define('DB_PASSWORD', …)`.
    const isArgument = /\(.[A-Z]+_[A-Z_]+., ?$/.test(text.slice(Math.max(0, at - 80), at)) && !/^.[A-Z]+_/.test(rest)
    const isNamed = isSigned || name.startsWith('--') || isArgument
    return isNamed ? spans : spans.filter(({ value }) => MADE_UP.test(value))
  }
  // Few values are long, and a text can be one line of names.
  const [line = ''] = rest.slice(0, claimBy(name) === 'key' ? MAX_KEY : MAX_UNQUOTED).split('\n', 1)
  if (/^(?:set-)?cookie$/i.test(name) && isSigned && /^[\w.-]+=/.test(line))
    return [...line.replace(/cookie:.*/i, '').matchAll(COOKIE)].flatMap(({ 0: pair, 1: value = '', index }) =>
      spansOf('password', at + index + pair.length - value.length, value),
    )
  if (joint.startsWith(':') && /^(?:[|>][+-]?)?\r?$/.test(line)) return indent === undefined ? [] : below(lead, rest)
  if (isSigned && line.startsWith('[')) return listed(name, at, rest)
  // As a connection string quotes a value.
  if (joint === '=' && /^\{[^}]*[^\w}.][^}]*\};|^\{[^}]+\};\w/.test(line))
    return spansOf(name, at + 1, line.slice(1, line.indexOf('};')))
  return unquoted(lead, rest, line, isIni)
}

export function namedSecretsIn(text: string): Span[] {
  const spans: Span[] = []
  let hasSections: boolean | undefined
  const isIni = (): boolean => (hasSections ??= INI_SECTION.test(text))
  let done = 0
  for (const { name, start, end } of namesIn(text)) {
    if (start < done) continue
    const before = text.slice(Math.max(0, start - 80), start)
    joints.lastIndex = valueField.lastIndex = end
    const field = AFTER_LABEL.test(before) ? valueField.exec(text)?.[0] : undefined
    const [link, joint = ': '] = field ? [field] : (joints.exec(text) ?? [])
    if (link === undefined) continue
    const indent = field ? 0 : LINE_START.exec(start > 80 ? `.${before}` : before)?.[1]?.length
    for (const span of valuesAfter({ name, at: end + link.length, joint, indent }, text, isIni)) {
      spans.push(span)
      done = span.start + span.value.length
    }
  }
  return spans
}
