/** Compares JSON values, and leaves out the paths that the user ignores. */
import { isRecord } from '../evidence/values.ts'
import { UserError } from '../evidence/words.ts'
import { deeper, keysOf, pointerTo } from './json.ts'

export interface Difference {
  pointer: string
  before: unknown
  after: unknown
}

/** Looks at two strings that differ: equal after all, different, or to be compared as these values. */
export type Reading = (before: string, after: string) => boolean | [unknown, unknown]

export function* differences(
  before: unknown,
  after: unknown,
  read: Reading = () => false,
  pointer = '',
  depth = 0,
): Generator<Difference> {
  if (before === after) return
  const areLists = Array.isArray(before) && Array.isArray(after)
  if (areLists || (isRecord(before) && isRecord(after))) {
    const [left, right] = [before, after].map(value => new Map(Object.entries(value as object)))
    for (const key of new Set([...left!.keys(), ...right!.keys()]))
      yield* differences(left!.get(key), right!.get(key), read, pointerTo(pointer, key), deeper(depth))
    return
  }
  const reading = typeof before === 'string' && typeof after === 'string' && read(before, after)
  if (reading === false) yield { pointer, before, after }
  else if (reading !== true) yield* differences(...reading, read, pointer, deeper(depth))
}

/** The first few of what may be very many. */
export function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const first: T[] = []
  for (const item of items) if (first.push(item) === count) break
  return first
}

function withoutPath(value: unknown, [head, ...rest]: string[]): unknown {
  if (head === undefined) return undefined
  if (typeof value !== 'object' || value === null) return value
  const entries = Object.entries(value).map(([key, item]): [string, unknown] => [
    key,
    head === '*' || head === key ? withoutPath(item, rest) : item,
  ])
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)
}

/** JSON pointers, in which `*` is any one key. `TOOL:/pointer` holds for that tool only. */
export class IgnoredPaths {
  readonly #paths: { name: string | undefined; keys: string[] }[]

  /** @throws UserError for text that is no such pointer. */
  constructor(patterns: readonly string[] = []) {
    this.#paths = patterns.map(pattern => {
      const [, name, pointer] = /^(?:([^/].*?):)?(\/.*)$/s.exec(pattern) ?? []
      if (pointer === undefined)
        throw new UserError(`--ignore ${pattern}: expected a JSON pointer such as /since, or TOOL:/since`)
      return { name, keys: keysOf(pointer) }
    })
  }

  #for(name: string | undefined): string[][] {
    return this.#paths.filter(path => (path.name ?? name) === name).map(({ keys }) => keys)
  }

  strip(value: unknown, name: string | undefined): unknown {
    return this.#paths.length === 0 ? value : this.#for(name).reduce(withoutPath, value)
  }

  covers(pointer: string, name: string | undefined): boolean {
    const path = keysOf(pointer)
    return this.#for(name).some(
      keys => keys.length <= path.length && keys.every((key, at) => key === '*' || key === path[at]),
    )
  }
}
