/**
 * Proof that a page is the operator's: they type the code that it shows into the terminal that runs the panel. The
 * page's key is in no address, cookie, argument or file, and the terminal never shows a code, so no other process has either.
 */
import { randomBytes, randomInt } from 'node:crypto'
import { LRUCache } from 'lru-cache'

/** Without the look-alikes 0, O, 1, I and L. */
const LETTERS = '23456789ABCDEFGHJKMNPQRSTUVWXYZ'
const CODE_LENGTH = 8
const OFFER_MS = 5 * 60_000

export interface Offer {
  code: string
  key: string
}

export class Pairing {
  readonly #offers = new LRUCache<string, string>({ max: 1024, ttl: OFFER_MS })
  readonly #proven = new Set<string>()

  /** Anyone may ask for one. It is worth nothing until its code is typed. */
  offer(): Offer {
    const code = Array.from({ length: CODE_LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join('')
    const key = randomBytes(32).toString('base64url')
    this.#offers.set(code, key)
    return { code, key }
  }

  /** Returns whether a page was showing that code. */
  confirm(typed: string): boolean {
    const code = typed.toUpperCase().replace(/[\s-]/g, '')
    const key = this.#offers.get(code)
    if (key !== undefined) this.#proven.add(key)
    this.#offers.delete(code)
    return key !== undefined
  }

  proves(key: unknown): boolean {
    return this.#proven.has(key as string)
  }
}
