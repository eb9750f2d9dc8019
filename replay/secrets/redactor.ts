import { isUtf8 } from 'node:buffer'
import { attempt } from '../../evidence/disk.ts'
import { MENTION, MIN_SECRET_LENGTH } from '../../evidence/secrets/catalogue.ts'
import { REDACTED } from '../../evidence/secrets/redact.ts'
import { Vault } from '../../evidence/secrets/vault.ts'
import { shellWord } from '../../evidence/text.ts'
import { isRecord } from '../../evidence/values.ts'
import { deeper, isExactNumber, parseExact, respell, stringifyExact } from '../json.ts'
import { fieldNames, itemNames } from './fields.ts'
import { claimBy, isSecretUnder, SCHEME } from './names.ts'
import { holdsPlaceholder, Placeholders } from './placeholders.ts'
import { changeMasked, hideInText, hideShapes } from './spans.ts'

/** Secrets met on the way are kept in two vaults of this size, and the older is dropped, so that memory stays flat. */
const GENERATION = 256
/** A shorter secret with no digit is hidden where it is named, but is too much like a word to be hidden everywhere. */
const MIN_FOLLOWED = 8
const MAX_FOLLOWED = 20_000
const MIN_MASKED = 6
const MAX_ARGUMENTS = 500
/** The protocol's own words, which a password such as "resource" must not take with it. */
const PROTOCOL_FIELDS = new Set(['jsonrpc', 'method', 'type'])

const isBinaryField = (name: string, value: string): boolean =>
  (name === 'data' || name === 'blob') && value.length >= 64 && value.length % 4 === 0 && !/[^A-Za-z\d+/=]/.test(value)

/** Swaps secrets for placeholders. It follows each secret that it has met, so an echo with no name is hidden too. */
export class Redactor {
  readonly placeholders: Placeholders
  /** How many times it has hidden something. */
  hidden = 0
  readonly #given = new Vault()
  #vaults: Vault[] = []
  #recent = new Vault()
  #learned = 0
  #learnedBefore = 0
  #isSecondPass = false
  #isInPrivateKey = false

  /** `known` are values to hide wherever they stand, such as those of the environment. */
  constructor(salt: string, known: Iterable<string> = []) {
    this.placeholders = new Placeholders(salt)
    for (const value of known) this.#given.learnValue(value)
    if (this.#given.entries().length > 0) this.#vaults = [this.#given]
  }

  learn(value: string): void {
    if (value.length > MAX_FOLLOWED || holdsPlaceholder(value) || this.#vaults.some(vault => vault.secretOf(value)))
      return
    if (this.#learned++ % GENERATION === 0) {
      const older = this.#recent
      this.#recent = new Vault()
      this.#vaults = [this.#given, older, this.#recent].filter(
        each => each === this.#recent || each.entries().length > 0,
      )
    }
    this.#recent.learnValue(value)
    if (value.length >= MIN_FOLLOWED && value.length < MIN_SECRET_LENGTH) this.#recent.hide(value)
  }

  /** The secrets that it has met lately. */
  get met(): string[] {
    return this.#vaults.flatMap(vault => (vault === this.#given ? [] : vault.entries().map(([value]) => value)))
  }

  /** A text or any JSON value, redacted. It shares the parts that hold no secret. @throws UserError if it is nested too deeply. */
  redact<T>(value: T): T {
    const learned = (this.#learnedBefore = this.#learned)
    this.#isSecondPass = false
    const once = this.#value(value, '', 0)
    // A secret may stand bare before the place that names it.
    this.#isSecondPass = true
    return (this.#learned === learned ? once : this.#value(once, '', 0)) as T
  }

  /** For text that comes a line at a time, where a private key spans many and any one may be JSON. */
  redactLine(line: string): string {
    if (this.#isInPrivateKey && /^[\w+/=]+$|^[\w-]+: |^-----END /.test(line.trim())) {
      this.#isInPrivateKey = !line.includes('-----END ')
      return this.#standIn(line)
    }
    this.#isInPrivateKey = /PRIVATE KEY[A-Z ]{0,10}-----$/.test(line.trim().slice(-40)) && !line.includes('-----END ')
    const json = /^\s*[{[]/.test(line) ? attempt(() => stringifyExact(this.redact(parseExact(line)))) : undefined
    return json ?? this.redact(line)
  }

  readonly #standIn = (secret: string): string => {
    this.hidden++
    return this.placeholders.of(secret)
  }

  readonly #hide = (secret: string): string => {
    // Following one is costly, and more than these would push each other out.
    if (this.#learned - this.#learnedBefore < GENERATION) this.learn(secret)

    return this.#standIn(secret)
  }

  /** JSON in a text is read as JSON, and keeps its layout. */
  #hideIn(text: string, depth: number): string {
    const json = /^\s*[{[]/.test(text) && MENTION.test(text) ? attempt(() => JSON.parse(text) as unknown) : undefined
    const { hidden } = this
    const redacted = json && attempt(() => this.#value(json, '', deeper(depth)))
    if (!redacted) return hideInText(text, this.#hide)
    return hideShapes(this.hidden === hidden ? text : respell(text, json, redacted), this.#hide)
  }

  #text(text: string, depth = 0): string {
    if (text.length < MIN_MASKED) return text
    const shaped = this.#isSecondPass ? text : this.#hideIn(text, depth)
    let masked = shaped
    for (const vault of this.#vaults) masked = changeMasked(masked, part => vault.mask(part, REDACTED), this.#standIn)
    // A known value may have run into a name, which only now stands apart.
    return masked === shaped ? masked : this.#hideIn(masked, depth)
  }

  #string(text: string, name: string, depth: number): string {
    if (isExactNumber(text) || (PROTOCOL_FIELDS.has(name) && /^[a-z/_]{1,40}$/.test(text))) return text
    if (claimBy(name) !== 'none') {
      const scheme = SCHEME.exec(text)?.[0] ?? ''
      const value = text.slice(scheme.length)
      if (isSecretUnder(name, value)) return scheme + this.#hide(value)
    }
    if (!isBinaryField(name, text)) return this.#text(text, depth)
    // An image's base64 can spell a key's prefix by chance, and a text file's hides a real key.
    const bytes = Buffer.from(text, 'base64')
    if (!isUtf8(bytes)) return this.#vaults.some(vault => vault.scan(text).length > 0) ? this.#text(text) : text
    const decoded = bytes.toString()
    const redacted = this.#text(decoded, depth)
    return redacted === decoded ? text : Buffer.from(redacted).toString('base64')
  }

  /** What is a password in a command's line is one in its list of arguments. */
  #arguments(list: unknown[]): unknown[] {
    const isCommand = list.some(item => typeof item === 'string' && /^-[A-Za-z-]/.test(item))
    if (!isCommand || list.length > MAX_ARGUMENTS || !list.every(item => typeof item === 'string')) return list
    const secrets: string[] = []
    // An option's letter stands outside the quotes of its value.
    const words = list.map(word => word.replace(/^(-[A-Za-z]|)(.+)$/s, (_, flag, rest) => flag + shellWord(rest)))
    hideShapes(words.join(' '), secret => (secrets.push(secret), secret))
    return list.map((word, at) => {
      const isValue = word.startsWith('-') || list[at - 1]?.startsWith('-')
      const secret = isValue && secrets.find(each => word.endsWith(each))
      return secret ? word.slice(0, -secret.length) + this.#hide(secret) : word
    })
  }

  /** `columns` are the headings of a table that `value` is, or is a row of. */
  #value(value: unknown, name: string, depth: number, columns?: string[]): unknown {
    if (typeof value === 'string') return this.#string(value, name, depth)
    if (typeof value === 'number' && claimBy(name) === 'password') return this.#hide(String(value))
    if (Array.isArray(value)) {
      const placeOf = itemNames(value, name, columns)
      const items = this.#arguments(value).map((item, at) => {
        const place = placeOf(at)
        return this.#value(item, place.name, deeper(depth), place.columns)
      })
      return items.every((item, at) => item === value[at]) ? value : items
    }
    if (!isRecord(value)) return value
    const placeOf = fieldNames(value, name)
    // Most records hold nothing to hide, and are not copied.
    let entries: [string, unknown][] | undefined
    let at = 0
    for (const key in value) {
      const place = placeOf(key)
      const hiddenKey = key.length < MIN_SECRET_LENGTH ? key : this.#text(key, depth)
      const item = this.#value(value[key], place.name, deeper(depth), place.columns)
      if (hiddenKey !== key || item !== value[key]) (entries ??= Object.entries(value))[at] = [hiddenKey, item]
      at++
    }
    return entries ? Object.fromEntries(entries) : value
  }
}
