/** Reaches the two host modules whose classes we patch. Every service is then reached through them. */
import { createRequire, registerHooks } from 'node:module'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { guarded, noteGap } from '../hook.ts'

export type Exports = Record<string, unknown>

const waiting = new Map<string, (exports: Exports) => void>()

function patch(name: string, exports: () => Exports): void {
  const apply = waiting.get(name)
  waiting.delete(name)
  if (apply && !guarded(name, () => (apply(exports()), true))) noteGap(`${name} could not be patched`)
}

function patchOnImport(dist: string): boolean {
  // Its wrappers import from our folder, and Node imports nothing whose name has a backslash.
  if (sep === '/' && dist.includes('\\')) return false
  const vendor = join(dist, 'vendor')
  const iitm = createRequire(join(vendor, 'index.cjs'))('./lib/register.js') as typeof import('./import-hook.ts')
  if (!iitm.supportsSyncHooks()) return false
  const { applyOptions, resolveSync, loadSync } = iitm.createHook({ url: pathToFileURL(join(vendor, 'hook.mjs')).href })
  applyOptions({ include: [...waiting.keys()] })
  const hooks = registerHooks({ resolve: resolveSync, load: loadSync })
  iitm.importHooks.push((_url, exports, specifier) => {
    patch(specifier, () => exports)
    // Only prototypes are patched, so later imports may skip the wrapper. The rest of the boot then runs unhooked.
    if (waiting.size === 0) hooks.deregister()
  })
  return true
}

/** Patches each module as the host imports it. If the host has done so already, or Node is too old, loads it now. */
export function patchHostModules(
  patches: Record<string, (exports: Exports) => void>,
  entry: string,
  dist: string,
  late: boolean,
): void {
  for (const [name, apply] of Object.entries(patches)) waiting.set(name, apply)
  if (!late && guarded('import-in-the-middle', () => patchOnImport(dist))) return
  for (const name of waiting.keys()) patch(name, () => createRequire(entry)(name) as Exports)
}

export function unreachedHostModules(): string[] {
  return [...waiting.keys()]
}
