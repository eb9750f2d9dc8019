/** Values that differ from run to run, and how those of a recording map to those of this run. */
import { LRUCache } from 'lru-cache'
import { attempt } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { type Difference, differences } from '../differences.ts'
import { isExactNumber, mapStrings, parseExact } from '../json.ts'
import { PLACEHOLDER, type Placeholders } from '../secrets/placeholders.ts'

const UUID = String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`
const CLOCK = String.raw`\d{1,2}:\d\d:\d\d(?:[.,]\d{1,9})?(?:\s?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?`
const DATE = String.raw`\d{4}-\d\d-\d\d[T ]|\w{3}, \d\d \w{3} \d{4} |\d{1,2}/\d{1,2}/\d{4},? `
/** What a server hands out and expects back. */
const HANDLE = new RegExp(`${PLACEHOLDER.source}|${UUID}`, 'gi')
const VOLATILE = new RegExp(`${HANDLE.source}|\\b(?:${DATE})?${CLOCK}`, 'gi')
/** What a result hands out in any spelling, by its place there, and the parameter that takes it back. */
const OPAQUE = new Map([
  ['/nextCursor', 'cursor'],
  ['/requestState', 'requestState'],
  ['/task/taskId', 'taskId'],
  ['/taskId', 'taskId'],
])
const TIME_FIELD = /(?:[Tt]ime|[Ss]tamp|[Dd]ate|At|_at|\/ts|[Cc]reated|[Uu]pdated|[Mm]odified|[Ee]xpires)(?:_?[Mm]s)?$/

/** Seconds or milliseconds since 1970, for the years 2001 to 2286. */
const isEpoch = (value: unknown): boolean => typeof value === 'number' && /^(?:\d{10}|\d{13})$/.test(value.toFixed())

const jsonIn = (text: string): unknown => (/^\s*[{[]/.test(text) ? attempt(() => parseExact(text)) : undefined)

export class Volatiles {
  readonly #placeholders: Placeholders
  readonly #isStrict: boolean
  readonly #handles = new LRUCache<string, string>({ max: 10_000 })

  /** A strict one lets only secrets and cursors differ. */
  constructor(placeholders: Placeholders, isStrict: boolean) {
    this.#placeholders = placeholders
    this.#isStrict = isStrict
  }

  /** Both values are redacted. JSON inside a text is compared as JSON. */
  *between(recorded: unknown, live: unknown): Generator<Difference> {
    for (const difference of differences(recorded, live, this.#read)) {
      const { pointer, before, after } = difference
      if (OPAQUE.has(pointer) && typeof before === 'string' && typeof after === 'string')
        this.#handles.set(before, after)
      else if (this.#isStrict || !(TIME_FIELD.test(pointer) && isEpoch(before) && isEpoch(after))) yield difference
    }
  }

  /** Recorded parameters, with the cursors, ids and secrets of this run. */
  updated<T>(params: T): T {
    const live = (handle: string): string => this.#handles.get(handle) ?? handle
    let renamed = mapStrings(params, text => text.replace(HANDLE, live))
    for (const key of OPAQUE.values()) {
      const handle = this.#handles.get(String(dig(params, key)))
      if (handle !== undefined) renamed = { ...renamed, [key]: handle }
    }
    return mapStrings(renamed, text => this.#placeholders.restore(text))
  }

  readonly #read = (before: string, after: string): boolean | [unknown, unknown] => {
    if (isExactNumber(before)) return false
    // Either run may have known a secret that the other did not.
    if (this.#placeholders.fits(before, this.#placeholders.restore(after))) return true
    const [was, is] = [jsonIn(before), jsonIn(after)]
    if (was !== undefined && is !== undefined) return [was, is]
    const pattern = this.#isStrict ? PLACEHOLDER : VOLATILE
    if (before.replace(pattern, '\0') !== after.replace(pattern, '\0')) return false
    const handles = after.match(HANDLE) ?? []
    before.match(HANDLE)?.forEach((handle, at) => this.#handles.set(handle, handles[at] ?? handle))
    return true
  }
}
