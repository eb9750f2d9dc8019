import { createHmac, randomBytes } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { REDACTED } from '../../evidence/secrets/redact.ts'

export const PLACEHOLDER = /\[redacted:[\da-f]{16}\]/g

export const newSalt = (): string => randomBytes(16).toString('hex')
export const holdsPlaceholder = (text: string): boolean => text.includes('[redacted:')

export const isHiddenAlready = (text: string): boolean => text === REDACTED || text.replace(PLACEHOLDER, '') === ''

/** What stands in `text` between these parts of it, or `undefined` if it is not made of them. */
export function gapsBetween(parts: readonly string[], text: string): string[] | undefined {
  const [first = '', ...rest] = parts
  if (!text.startsWith(first) || !text.endsWith(parts.at(-1) ?? '')) return undefined
  const gaps: string[] = []
  let at = first.length
  for (const [index, part] of rest.entries()) {
    const end = index === rest.length - 1 ? text.length - part.length : text.indexOf(part, at + 1)
    if (end <= at) return undefined
    gaps.push(text.slice(at, end))
    at = end + part.length
  }
  return at === text.length ? gaps : undefined
}

/** Stand-ins for secrets. Equal secrets get equal ones under one salt, and unrelated ones under another. */
export class Placeholders {
  readonly salt: string
  readonly #made = new LRUCache<string, string>({
    max: 1000,
    maxSize: 1 << 20,
    sizeCalculation: (_, secret) => secret.length + 1,
  })

  constructor(salt: string) {
    this.salt = salt
  }

  of(secret: string): string {
    let placeholder = this.#made.get(secret)
    if (placeholder === undefined) {
      placeholder = `[redacted:${createHmac('sha256', this.salt).update(secret).digest('hex').slice(0, 16)}]`
      this.#made.set(secret, placeholder)
    }
    return placeholder
  }

  /** The secrets that `text` has where `redacted` has their placeholders, or `undefined` if it is another text. */
  secretsBehind(redacted: string, text: string): string[] | undefined {
    const gaps = gapsBetween(redacted.split(PLACEHOLDER), text)
    const placeholders = (gaps && redacted.match(PLACEHOLDER)) ?? []
    return gaps?.every((gap, at) => gap === placeholders[at] || this.of(gap) === placeholders[at]) ? gaps : undefined
  }

  /** Whether the two are one text, whichever of its secrets the first hides. */
  readonly fits = (redacted: string, text: string): boolean => this.secretsBehind(redacted, text) !== undefined

  /** Puts back the secrets that this process has met lately. */
  restore(text: string): string {
    if (!holdsPlaceholder(text)) return text
    const secrets = new Map([...this.#made].map(([secret, placeholder]) => [placeholder, secret]))
    return text.replace(PLACEHOLDER, placeholder => secrets.get(placeholder) ?? placeholder)
  }
}
