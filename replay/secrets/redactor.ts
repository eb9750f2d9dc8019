import { isUtf8 } from 'node:buffer'
import { attempt } from '../../evidence/disk.ts'
import { MIN_SECRET_LENGTH } from '../../evidence/secrets/catalogue.ts'
import { REDACTED } from '../../evidence/secrets/redact.ts'
import { Vault } from '../../evidence/secrets/vault.ts'
import { isRecord } from '../../evidence/values.ts'
import { deeper, isExactNumber, parseExact, stringifyExact } from '../json.ts'
import { claimBy, isSecretUnder, SCHEME } from './names.ts'
import { holdsPlaceholder, Placeholders } from './placeholders.ts'
import { changeMasked, hideInText } from './spans.ts'

/** Secrets met on the way are kept in two vaults of this size, and the older is dropped, so that memory stays flat. */
const GENERATION = 256
/** A shorter secret with no digit is hidden where it is named, but is too much like a word to be hidden everywhere. */
const MIN_FOLLOWED = 8
const MAX_FOLLOWED = 20_000
const MIN_MASKED = 6
/** The protocol's own words, which a password such as "resource" must not take with it. */
const PROTOCOL_FIELDS = new Set(['jsonrpc', 'method', 'type'])

const isBinaryField = (name: string, value: string): boolean =>
  (name === 'data' || name === 'blob') && value.length >= 64 && value.length % 4 === 0 && !/[^A-Za-z\d+/=]/.test(value)

/** `--token VALUE` in a list of arguments, and `['Authorization', VALUE]`. */
function nameInList(list: unknown[], at: number): string | undefined {
  const before = list[at - 1]
  if (typeof before !== 'string') return undefined
  return /^--[\w-]+$/.test(before) || (list.length === 2 && /^(?:authorization|x-[\w-]+)$/i.test(before))
    ? before
    : undefined
}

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

  /** A redacted copy of a text or of any JSON value. @throws UserError if it is nested too deeply. */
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

  #text(text: string): string {
    if (text.length < MIN_MASKED) return text
    const shaped = this.#isSecondPass ? text : hideInText(text, this.#hide)
    let masked = shaped
    for (const vault of this.#vaults) masked = changeMasked(masked, part => vault.mask(part, REDACTED), this.#standIn)
    // A known value may have run into a name, which only now stands apart.
    return masked === shaped ? masked : hideInText(masked, this.#hide)
  }

  #string(text: string, name: string): string {
    if (isExactNumber(text) || (PROTOCOL_FIELDS.has(name) && /^[a-z/_]{1,40}$/.test(text))) return text
    if (claimBy(name) !== 'none') {
      const scheme = SCHEME.exec(text)?.[0] ?? ''
      const value = text.slice(scheme.length)
      if (isSecretUnder(name, value)) return scheme + this.#hide(value)
    }
    if (!isBinaryField(name, text)) return this.#text(text)
    // An image's base64 can spell a key's prefix by chance, and a text file's hides a real key.
    const bytes = Buffer.from(text, 'base64')
    if (!isUtf8(bytes)) return this.#vaults.some(vault => vault.scan(text).length > 0) ? this.#text(text) : text
    const decoded = bytes.toString()
    const redacted = this.#text(decoded)
    return redacted === decoded ? text : Buffer.from(redacted).toString('base64')
  }

  #value(value: unknown, name: string, depth: number): unknown {
    if (typeof value === 'string') return this.#string(value, name)
    if (typeof value === 'number' && claimBy(name) === 'password') return this.#hide(String(value))
    if (Array.isArray(value))
      return value.map((item, at) => this.#value(item, nameInList(value, at) ?? name, deeper(depth)))
    if (!isRecord(value)) return value
    const label = value.name ?? value.key ?? name
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key.length < MIN_SECRET_LENGTH ? key : this.#text(key),
        this.#value(item, key === 'value' && typeof label === 'string' ? label : key, deeper(depth)),
      ]),
    )
  }
}
