/** Telling what a target names, without opening it. */
import { realpathSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { attempt, readText } from '../../evidence/disk.ts'
import { dshHome, expandHome } from '../../evidence/home.ts'
import { profileDir } from '../../evidence/layout.ts'
import { installedIn, profilesIn } from '../../evidence/profile.ts'
import { UserError } from '../../evidence/words.ts'
import { namesOf, PACKAGE_NAME_PATTERN, parseJson } from '../package/manifest.ts'
import type { Tree } from './tree.ts'

export type Location =
  | { kind: 'folder'; path: string; bounds?: string[] }
  /** `origin` says where the files came from, for a tarball that we packed from another target. */
  | { kind: 'tarball'; path: string; origin?: Pick<Tree, 'source' | 'listedRepository'> }
  | { kind: 'npm'; name: string; version: string }
  | { kind: 'git'; url: string; ref: string; folder?: string }

export interface ScanRequest {
  /** A folder, a tarball, `npm:name`, `name@version`, or a GitHub or git URL. Reports repeat it. */
  target: string
  /** Where it is, if that is already known. */
  location?: Location
  /** A git branch, tag or commit. */
  ref?: string
  cwd?: string
  registry?: string
  /** The repository that the package should say it comes from. */
  expectedRepository?: string
  /** Whether to scan installed and shipped dependencies too. The default is to. */
  dependencies?: boolean
  /** For a target that the model chose: a URL to any host would be a way to send data out. */
  onlyGitHub?: boolean
}

const NPM_SPEC = new RegExp(String.raw`^(npm:)?(${PACKAGE_NAME_PATTERN})(?:@(\w[\w.+-]*))?$`)
const GITHUB =
  /^(?:github:|https:\/\/(?:www\.)?github\.com\/)([\w-]+\/[\w.-]+?)(?:\.git)?(?:\/(?:tree|commit)\/([^/]+)(?:\/(.+?))?)?\/?$/
const GIT_URL = /^(?:git\+)?((?:https?|ssh|git|file):\/\/.+|\w+@[\w.-]+:.+)$/

export function locate({ target, location, ref, cwd = '.', onlyGitHub }: ScanRequest): Location {
  if (location) return location
  if (target.trim() === '') throw new UserError('The target is empty.')
  const path = resolve(cwd, expandHome(target))
  const stats = attempt(() => statSync(path))
  if (stats?.isDirectory()) return ref === undefined ? { kind: 'folder', path } : { kind: 'git', url: path, ref }

  const [address = '', fragment] = target.split('#')
  const [, repository, branch, folder] = GITHUB.exec(address) ?? []
  const url = repository ? `https://github.com/${repository}.git` : GIT_URL.exec(address)?.[1]
  if (url && !repository && onlyGitHub)
    throw new UserError("Of git URLs, this tool takes only GitHub's. The stakeout command takes any.")
  if (url) return { kind: 'git', url, ref: ref ?? fragment ?? branch ?? 'HEAD', folder }
  if (ref !== undefined) throw new UserError('A ref goes with a git repository only.')
  if (stats?.isFile()) return { kind: 'tarball', path }

  // A bare word is more often a mistyped folder than a package, and is never sent to a registry.
  const [, prefix, name, version] = NPM_SPEC.exec(target) ?? []
  if (name && (prefix || version || name.startsWith('@'))) return { kind: 'npm', name, version: version ?? 'latest' }
  throw new UserError('There is no such folder or tarball. For a package, write npm:name or name@version.')
}

/** A request for each package that is installed in a profile. */
export function requestsForProfile(profile: string, home: string = dshHome()): ScanRequest[] {
  const known = profilesIn(home)
  if (!known.includes(profile))
    throw new UserError(`There is no profile "${profile}" in ${home}. It has: ${known.join(', ') || 'none'}.`)
  const root = realpathSync(profileDir(home, profile))
  const origin = join(root, 'package.json')
  const manifest = parseJson(readText(origin) ?? '', origin)
  const folders = new Map(installedIn(root).map(({ name, dir }) => [name, dir]))
  // One that is listed and missing gets a report that says so.
  for (const [name] of namesOf(manifest, 'dependencies'))
    if (!folders.has(name)) folders.set(name, join(root, 'node_modules', name))
  return [...folders].map(([name, path]) => ({ target: name, location: { kind: 'folder', path, bounds: [root] } }))
}
