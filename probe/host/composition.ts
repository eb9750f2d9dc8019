/**
 * The patches that DSH builds its rows from, each traced to its bundle. A patch's text can name any row, and DSH may
 * ignore it or a quarantine remove it. The objects do not mislead: rows and their values are the patches' very own.
 */
import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../../evidence/values.ts'
import type { Owner } from '../owners.ts'
import type { HostObserver, RowOptions } from './shapes.ts'

interface Origin {
  /** Absent for the host's and the operator's patches. */
  bundle: Owner | undefined
  /** All that were applied along with it, in order. */
  patches: { patch: RowOptions; bundle: Owner | undefined }[]
}

const origins = new WeakMap<object, Origin>()

/** `undefined` for a row that was not seen coming, as happens without the preload. */
export const originOfRow = (row: RowOptions): Pick<Origin, 'bundle'> | undefined => origins.get(row)

/** The third-party bundle whose patch gave a row's field the value that it has. */
export function patcherOf(row: RowOptions, field: string): Owner | undefined {
  const origin = row[field] ? origins.get(row) : undefined
  return origin?.patches.findLast(({ patch }) => patch.id === row.id && patch[field] === row[field])?.bundle
}

function markRows(holder: RowOptions, origin: Origin): void {
  for (const row of [holder.insert, holder.config].filter(Array.isArray).flat().filter(isRecord)) {
    if (origins.has(row)) continue
    origins.set(row, origin)
    markRows(row, origin)
  }
}

export class Composition {
  readonly #host: HostObserver
  #bundles: Map<Owner, unknown[]> | undefined
  /** Every layer's patches, as DSH last composed them. It changes those that it applies, so these are a copy. */
  whole: unknown[] | undefined

  constructor(host: HostObserver) {
    this.#host = host
  }

  /** Notes whose each patch is, and takes those of the plugins that are `withheld` out of the list. */
  take(list: RowOptions[], withheld: readonly string[]): void {
    // Read once, as DSH does. With the preload, that is before any plugin can have changed its file.
    if (!this.whole) this.#bundles = this.#host.bundlePatches()
    this.whole = structuredClone(list)
    if (!this.#bundles) return
    const bundles = new Map<RowOptions, Owner>()
    for (const [bundle, own] of this.#bundles) {
      for (const patch of own) {
        const found = list.find(other => !bundles.has(other) && isDeepStrictEqual(other, patch))
        if (found) bundles.set(found, bundle)
      }
    }
    const patches = list
      .map(patch => ({ patch, bundle: bundles.get(patch) }))
      .filter(({ bundle }) => !bundle || !withheld.includes(bundle.name))
    for (const { patch, bundle } of patches) markRows(patch, { bundle, patches })
    list.splice(0, Infinity, ...patches.map(({ patch }) => patch))
  }
}
