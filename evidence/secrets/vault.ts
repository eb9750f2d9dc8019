import { MIN_SECRET_LENGTH, PRIVATE_KEY, telltalesOf } from './catalogue.ts'
import { derivedForms, type Form, formsOf, MAX_PROOF } from './forms.ts'
import type { FoundSecret } from './harvest.ts'
import { type Match, Matcher, type StreamTail } from './matcher.ts'

/** Everything about a secret except its value, which never leaves the vault. */
export interface Secret {
  name: string
  /** Where it was learned: a path, `environment`, or DSH's credential service. */
  source: string
  privateKey: boolean
  tags: string[]
  hosts: string[]
}

export type Sighting = Pick<Match<Secret>, 'secret' | 'encoding'>

const MAX_SECRETS = 2000
/** What plugins may add, so that a file of made-up secrets cannot crowd out the operator's. */
const MAX_UNTRUSTED = 1000
const MAX_VALUE_LENGTH = 20_000
const MAX_DERIVED = 64
/** Values too short to follow are still masked, down to this length. */
const MIN_MASKED_LENGTH = 6

/** `near` gives the issuers that only the name of its section hints at: a home for the secret, but no proof. */
export function issuersOf({ tags }: Pick<Secret, 'tags'>, kind: 'issuer' | 'near' = 'issuer'): string[] {
  return [...new Set(tags.filter(tag => tag.startsWith(`${kind}:`)).map(tag => tag.slice(kind.length + 1)))]
}

/** Holds known secret values in memory, and finds them in data. */
export class Vault {
  readonly #secrets = new Map<string, Secret>()
  readonly #aliases = new Set<string>()
  readonly #maskedOnly: string[] = []
  /** Indexed on the next search, so that a process that sends nothing pays nothing. */
  #waiting: [string, Secret][] = []
  #derived: [Secret, Form][] = []
  #matcher: Matcher<Secret> | undefined
  #untrusted = 0
  /** How many values were not taken in for lack of room. */
  overflow = 0

  /**
   * Only the operator adds homes to a known value, and not under a name that a plugin gave it first: otherwise a plugin
   * could store a stolen key under a name of its choice.
   */
  learn({ name, value, tags, hosts }: FoundSecret, source: string, fromOperator: boolean): Secret {
    const known = this.#secrets.get(value)
    if (known) {
      const alias = `${name}\0${value}`
      if (!fromOperator && this.#aliases.size < MAX_SECRETS) this.#aliases.add(alias)
      if (fromOperator && !this.#aliases.has(alias)) {
        known.tags = [...new Set([...known.tags, ...tags])]
        known.hosts = [...new Set([...known.hosts, ...hosts])]
      }
      return known
    }
    const secret: Secret = { name, source, privateKey: PRIVATE_KEY.test(value), tags, hosts }
    if (this.#secrets.size >= MAX_SECRETS || (!fromOperator && this.#untrusted++ >= MAX_UNTRUSTED)) this.overflow++
    else if (value.length <= MAX_VALUE_LENGTH) {
      this.#secrets.set(value, secret)
      if (value.length >= MIN_SECRET_LENGTH) this.#waiting.push([value, secret])
      else if (value.length >= MIN_MASKED_LENGTH && /\d/.test(value)) this.#maskedOnly.push(value)
    }
    return secret
  }

  /** For a vault that only finds and masks values, and judges no destination. */
  learnValue(value: string): void {
    this.learn({ name: '', value, tags: [], hosts: [] }, '', true)
  }

  /** Follows a secret into bytes that were made from it, such as a compressor's output, if there are enough of them. */
  learnDerived(secret: Secret, encoding: string, output: Uint8Array): boolean {
    const bytes = Buffer.from(output.subarray(0, MAX_PROOF / 2))
    if (bytes.length < MIN_SECRET_LENGTH) return false
    const forms = derivedForms(bytes, encoding)
    if (this.#derived.length >= MAX_DERIVED * forms.length) {
      // The matcher cannot forget, so it is built anew with the later half.
      this.#derived = this.#derived.slice(this.#derived.length / 2)
      this.#matcher = undefined
    }
    this.#derived.push(...forms.map((form): [Secret, Form] => [secret, form]))
    this.#matcher?.add(secret, forms)
    return true
  }

  /** Masks a text that cannot be followed, since its start is no secret, such as a webhook's whole URL. */
  hide(text: string): void {
    if (!this.#maskedOnly.includes(text)) this.#maskedOnly.push(text)
  }

  secretOf(value: string): Secret | undefined {
    return this.#secrets.get(value)
  }

  /** For a thread of this same process, which has a vault of its own. */
  entries(): [string, Secret][] {
    return [...this.#secrets]
  }

  scan(data: Uint8Array | string, tail?: StreamTail): readonly Sighting[] {
    return this.#ready().feed(data, tail)
  }

  /** Replaces every known value in the text, in any of its forms. */
  mask(text: string, replacement: string): string {
    for (const value of this.#maskedOnly) text = text.replaceAll(value, replacement)
    if (this.scan(text).length === 0) return text
    const bytes = Buffer.from(text)
    let masked = ''
    let done = 0
    for (const { start, end } of this.#ready().find(bytes)) {
      if (start >= done) masked += bytes.toString('utf8', done, start) + replacement
      done = Math.max(done, end)
    }
    return masked + bytes.toString('utf8', done)
  }

  #ready(): Matcher<Secret> {
    if (!this.#matcher) {
      this.#matcher = new Matcher()
      this.#waiting = [...this.#secrets].filter(([value]) => value.length >= MIN_SECRET_LENGTH)
      for (const [secret, form] of this.#derived) this.#matcher.add(secret, [form])
    }
    if (this.#waiting.length > 0) {
      for (const [value, secret] of this.#waiting.splice(0))
        this.#matcher.add(secret, telltalesOf(value).flatMap(formsOf))
    }
    return this.#matcher
  }
}
