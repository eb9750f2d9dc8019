/** Where DSH keeps a profile, and how its command line names one. */
import { join, resolve } from 'node:path'
import { PACKAGE_NAME } from './words.ts'

export const PATCH_FILE = 'cordis.patch.yml'

/** The folder in a profile that `stakeout init` installs from. */
export const STAGED_COPY = '.stakeout-package'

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

/** The profile and `--patch` files in DSH's arguments. Its own flags come first, and the app's follow. */
export function invocationOf(args: readonly string[]): Invocation {
  const invocation: Invocation = { profile: args[0] === 'web' ? 'web' : undefined, patches: [] }
  for (let at = invocation.profile ? 1 : 0; at < args.length; at++) {
    const [, flag, inline] = /^--(profile|patch)(?:=(.*))?$/s.exec(args[at] ?? '') ?? []
    if (!flag) break
    const value = inline ?? args[++at] ?? ''
    if (flag === 'profile') invocation.profile = value
    else invocation.patches.push(resolve(value))
  }
  return invocation
}
