import { attempt } from '../../evidence/disk.ts'
import { keysOf } from '../json.ts'

/** What a `$ref` such as `#/$defs/item` points to in its own schema. Nothing is ever fetched. */
export function resolveReference(root: unknown, reference: string): unknown {
  if (!/^#(?:\/|$)/.test(reference)) return undefined
  return keysOf(attempt(() => decodeURIComponent(reference)) ?? reference).reduce<unknown>(
    (at, key) => (typeof at === 'object' && at !== null && Object.hasOwn(at, key) ? Reflect.get(at, key) : undefined),
    root,
  )
}
