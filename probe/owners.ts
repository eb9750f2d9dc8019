/** Knows the watched plugins, and whose code a file is. */
import { basename, dirname, isAbsolute, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { LRUCache } from 'lru-cache'
import { realPathOf } from '../evidence/disk.ts'
import { isWithin } from '../evidence/home.ts'
import { closureOf, type Package, readManifest } from '../evidence/profile.ts'
import { getOrCreate } from '../evidence/values.ts'

export interface Owner extends Package {
  /** The host passes it parts of conversations: it has a tool, a model adapter, or a listener for them. */
  hearsConversation?: true
  /** The names of its tools. */
  tools?: Set<unknown>
}

/** `node`, `self` and `library` code works for whoever called it. */
export type Origin = Owner | 'host' | 'library' | 'node' | 'self'

/** Plugins that the model defines at run time have no package. */
export const DYNAMIC_PLUGIN = 'cordis-dynamic'

const NODE_MODULES = `${sep}node_modules${sep}`
const HOST_SCOPE = `${NODE_MODULES}@deepseek-ai${sep}`

const owners = new Map<string, Owner>()
const origins = new LRUCache<string, Origin>({ max: 4096 })
const closures = new Map<string, Set<string>>()
const ownDirs: string[] = []

export function watch({ name, dir }: Package): Owner {
  return getOrCreate(owners, name, () => {
    origins.clear()
    return { name, dir }
  })
}

export const watchedPlugins = (): Owner[] => [...owners.values()]
export const ownerNamed = (name: string): Owner => watch({ name, dir: `\0${name}` })

/** Marks a folder of our shipped code. */
export function excludeOwnCode(dir: string): void {
  ownDirs.push(dir)
  origins.clear()
}

export const isOwnCode = (path: string): boolean => ownDirs.some(dir => isWithin(dir, path))

/** The innermost watched package that holds this path. */
export function ownerOfPath(path: string): Owner | undefined {
  let found: Owner | undefined
  for (const owner of owners.values())
    if (isWithin(owner.dir, path) && owner.dir.length > (found?.dir.length ?? 0)) found = owner
  return found
}

export const pathOfScript = (script: string): string => (script.startsWith('file:') ? fileURLToPath(script) : script)

export function isOwnPlugin(script: string): boolean {
  const path = pathOfScript(script)
  return isOwnCode(path) && basename(path).startsWith('plugin')
}

/** `script` is a stack frame's file name or URL. Code from `eval` has none, and works for its caller. */
export function originOf(script: string | null | undefined): Origin {
  if (!script || script.startsWith('node:')) return 'node'
  return getOrCreate<string, Origin>(origins, script, () => {
    if (script.startsWith('cordis-dyn-')) return ownerNamed(DYNAMIC_PLUGIN)
    const path = pathOfScript(script)
    if (!isAbsolute(path)) return 'library'
    // Our DSH plugin works for itself, whichever plugin's `next()` leads to it.
    if (isOwnCode(path)) return isOwnPlugin(script) ? 'host' : 'self'
    const owner = ownerOfPath(path)
    if (owner) return owner
    const last = path.lastIndexOf(NODE_MODULES)
    // cordis stands between every plugin and the services that it calls.
    if (last >= 0 && path.startsWith(HOST_SCOPE, last))
      return path.startsWith(`${HOST_SCOPE}cordis${sep}`, last) ? 'library' : 'host'
    // A script's name keeps the letter case that it was asked for in, and under `--preserve-symlinks` its links.
    return ownerOfPath(realPathOf(path)) ?? (last < 0 ? 'host' : 'library')
  })
}

const dependsOn = (root: string, library: string): boolean =>
  getOrCreate(closures, root, () => closureOf(root)).has(library)

/** The folder and name of the installed package that holds a script. */
export function libraryOf(script: string): { dir: string; name: string } | undefined {
  const [dir, name] = /^.*[/\\]node_modules[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)/.exec(pathOfScript(script)) ?? []
  return dir && name ? { dir, name: name.replace('\\', '/') } : undefined
}

/** The one plugin that depends on the library with this script, where no other plugin does, nor the package at `app`. */
export function soleDependent(script: string, app: string | undefined): Owner | undefined {
  const library = libraryOf(script)?.dir
  if (library === undefined) return undefined
  const [only, another] = watchedPlugins().filter(({ dir }) => isAbsolute(dir) && dependsOn(dir, library))
  return only && !another && !(app !== undefined && app !== only.dir && dependsOn(app, library)) ? only : undefined
}

/** The folder of the nearest package.json with a name. */
export function packageRootOf(path: string): string | undefined {
  if (typeof readManifest(path)?.name === 'string') return path
  return dirname(path) === path ? undefined : packageRootOf(dirname(path))
}
