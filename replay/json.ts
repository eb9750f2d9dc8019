/** JSON that keeps numbers which a double would round, such as 64-bit ids. */
import { randomUUID } from 'node:crypto'
import { clip } from '../evidence/text.ts'
import { isRecord } from '../evidence/values.ts'
import { UserError } from '../evidence/words.ts'

const MAX_DEPTH = 256
const MAX_KEY = 100

/** Such a number is held as a string behind this mark, which no input can know. */
const MARK = `\uE000${randomUUID()}`
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g')
const MAY_ROUND = /[:,[]\s*-?\d(?:[\d.]{15}|[\d.]{0,15}[eE][+-]?\d{3})/
const QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]{4,}/g

export const isExactNumber = (text: string): boolean => text.startsWith(MARK)

/** @throws SyntaxError */
export const parseExact = (text: string): unknown => withExactNumbers(text, JSON.parse(text))

/** `value` is what `JSON.parse` has made of `text`. */
export function withExactNumbers(text: string, value: unknown): unknown {
  if (!MAY_ROUND.test(text)) return value
  let quoted = false
  const marked = text.replace(QUOTE_OR_NUMBER, token => {
    if (token === '"') quoted = !quoted
    const isKept = quoted || !MAY_ROUND.test(`:${token}`) || String(Number(token)) === token
    return isKept ? token : `"${MARK}${token}"`
  })
  return marked.length === text.length ? value : JSON.parse(marked)
}

export function stringifyExact(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, undefined, indent)
  return text.includes(MARK) ? text.replace(MARKED, '$1') : text
}

/** The depth one level down. @throws UserError past the limit, well before the stack would end. */
export function deeper(depth: number): number {
  if (depth >= MAX_DEPTH) throw new UserError(`a value is nested more than ${MAX_DEPTH} levels deep`)
  return depth + 1
}

/** One spelling for all values that differ only in the order of their keys. */
export function canonical(value: unknown, depth = 0): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? ''
  const next = deeper(depth)
  if (!isRecord(value)) return `[${(value as unknown[]).map(item => canonical(item ?? null, next)).join()}]`
  let text = '{'
  for (const key of Object.keys(value).sort())
    if (value[key] !== undefined) text += `${JSON.stringify(key)}:${canonical(value[key], next)},`
  return `${text}}`
}

const mix = (hash: number, more: number): number => Math.imul(hash ^ (hash >>> 15) ^ more, 0x9e3779b1)

/** A number that values with one `canonical` spelling share. It allocates next to nothing, and so is many times quicker. */
export function roughHash(value: unknown, depth = 0): number {
  let hash = 0
  if (typeof value !== 'object' || value === null) {
    const text = String(value ?? null)
    for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at))
  } else if (!isRecord(value)) for (const item of value as unknown[]) hash = mix(hash, roughHash(item, deeper(depth)))
  else
    for (const key in value)
      if (value[key] !== undefined) hash += mix(roughHash(key), roughHash(value[key], deeper(depth)))
  return hash >> 1
}

/** A copy with each string value changed. */
export function mapStrings<T>(value: T, change: (text: string) => string, depth = 0): T {
  if (typeof value === 'string') return (isExactNumber(value) ? value : change(value)) as T
  if (typeof value !== 'object' || value === null) return value
  const inner = (item: unknown): unknown => mapStrings(item, change, deeper(depth))
  if (Array.isArray(value)) return value.map(inner) as T
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)])) as T
}

function noteChanges(before: unknown, after: unknown, changes: Map<unknown, unknown>): void {
  if (typeof before !== 'object' || before === null) return void (before === after || changes.set(before, after))
  const later = Object.values(after as object)
  for (const [at, item] of Object.values(before).entries()) noteChanges(item, later[at], changes)
}

/** The JSON `text` of `before`, in its own layout, with the values that `after` has in the same places. */
export function respell(text: string, before: unknown, after: unknown): string {
  const changes = new Map<unknown, unknown>()
  noteChanges(before, after, changes)
  let [spelled, done, opened] = ['', 0, -1]
  for (const { 0: token, index } of text.matchAll(/\\.|"(?:\s*:)?|-?\d[\d.eE+-]*/g)) {
    const isQuote = token.startsWith('"')
    const isNumber = !isQuote && opened < 0
    if (isQuote && opened < 0) opened = index
    else if (isQuote || isNumber) {
      const [start, end] = [isNumber ? index : opened, index + token.length]
      opened = -1
      const change = token.endsWith(':') ? undefined : changes.get(JSON.parse(text.slice(start, end)))
      if (change === undefined) continue
      spelled += text.slice(done, start) + JSON.stringify(change)
      done = end
    }
  }
  return spelled + text.slice(done)
}

export const pointerTo = (parent: string, key: string | number): string =>
  `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`

export const keysOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map(key => key.replaceAll('~1', '/').replaceAll('~0', '~'))

/** Every value that holds no other, with its JSON pointer. A long key is clipped there, since each leaf repeats it. */
export function* leavesOf(value: unknown, pointer = '', depth = 0): Generator<[pointer: string, leaf: unknown]> {
  if (typeof value !== 'object' || value === null) yield [pointer, value]
  else
    for (const [key, item] of Object.entries(value))
      yield* leavesOf(item, pointerTo(pointer, clip(key, MAX_KEY)), deeper(depth))
}
