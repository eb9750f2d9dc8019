/** The patches that DSH builds its rows from, each traced to the bundle that it came from. */
import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../../evidence/values.ts'
import type { Owner } from '../owners.ts'
import type { HostObserver, RowOptions } from './shapes.ts'

/** DSH makes its rows of these very objects. `null` is the host's or the operator's. */
const inserters = new WeakMap<object, Owner | null>()

/** `undefined` for a row that came by in no composition of ours. */
export const inserterOf = (row: RowOptions): Owner | null | undefined => inserters.get(row)

function markRows(holder: unknown, owner: Owner | null): void {
  if (!isRecord(holder)) return
  for (const row of [holder.insert, holder.config].filter(Array.isArray).flat().filter(isRecord)) {
    if (inserters.has(row)) continue
    inserters.set(row, owner)
    markRows(row, owner)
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
  take(patches: unknown[], withheld: readonly string[]): void {
    // Read once, as DSH does. With the preload, that is before any plugin can have changed its file.
    if (!this.whole) this.#bundles = this.#host.bundlePatches()
    this.whole = structuredClone(patches)
    if (!this.#bundles) return
    const owners = new Map<unknown, Owner>()
    for (const [bundle, own] of this.#bundles) {
      for (const patch of own) {
        const found = patches.find(other => !owners.has(other) && isDeepStrictEqual(other, patch))
        if (found) owners.set(found, bundle)
      }
    }
    for (const patch of patches.splice(0)) {
      const owner = owners.get(patch) ?? null
      markRows(patch, owner)
      if (!owner || !withheld.includes(owner.name)) patches.push(patch)
    }
  }
}
