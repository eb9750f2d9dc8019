/** Where DSH keeps a profile, and how its command line names one. */
import { join, resolve, win32 } from 'node:path'
import { PACKAGE_NAME } from './words.ts'

export const PATCH_FILE = 'cordis.patch.yml'

/** The folder in a profile that `stakeout init` installs from. */
export const STAGED_COPY = '.stakeout-package'

/** The file in DSH's home that holds the key of the profiles' snapshots. */
export const SNAPSHOT_KEY = '.stakeout-key'

export const profileDir = (home: string, profile: string): string => join(home, 'profiles', profile)

export const ownCopyIn = (dir: string): string => join(dir, 'node_modules', PACKAGE_NAME)

/** The operator's own layers, in the order that DSH applies them. `--patch` files follow. */
export function operatorLayers(home: string, profile: string | undefined): string[] {
  return [...(profile === undefined ? [] : [profileDir(home, profile)]), home].map(dir => join(dir, PATCH_FILE))
}

export interface Invocation {
  profile: string | undefined
  patches: string[]
}

/**
 * The profile and `--patch` files in DSH's arguments. Its own flags come first, and the app's follow. A first word is
 * the profile: `web` on every host, and any name on newer ones.
 */
export function invocationOf(args: readonly string[]): Invocation {
  const [first = '', second = ''] = args
  // The desktop app gives its host two folders: its own packages, and the profile.
  if (win32.isAbsolute(first) && win32.isAbsolute(second)) return { profile: win32.basename(second), patches: [] }
  const named = /^\w[\w.-]*$/.test(first) && first !== 'plugin'
  const invocation: Invocation = { profile: named ? first : undefined, patches: [] }
  for (let at = named ? 1 : 0; at < args.length; at++) {
    const [, flag, inline] = /^--(profile|patch|from-default-profile)(?:=(.*))?$/s.exec(args[at] ?? '') ?? []
    if (!flag) break
    const value = inline ?? args[++at] ?? ''
    if (flag === 'profile') invocation.profile = value
    if (flag === 'patch') invocation.patches.push(resolve(value))
  }
  return invocation
}
