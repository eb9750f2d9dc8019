/** Whether a profile holds this copy of the package. */
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { ownCopyIn, profileDir } from '../evidence/layout.ts'
import { bundlesOf, readManifest } from '../evidence/profile.ts'
import { PACKAGE_NAME, UserError } from '../evidence/words.ts'
import { thisCopy } from './launch.ts'

export type Standing = 'absent' | 'stale' | 'current'

function filesOf(copy: string): string[] {
  return readdirSync(join(copy, 'dist'), { recursive: true, withFileTypes: true })
    .filter(entry => entry.isFile())
    .map(({ parentPath, name }) => relative(copy, join(parentPath, name)))
}

/** By the bytes, since two builds can share a version. */
function hasThisCode(copy: string): boolean {
  const [ours, theirs] = [filesOf(thisCopy), new Set(filesOf(copy))]
  const isSame = (file: string): boolean =>
    theirs.has(file) && readFileSync(join(copy, file)).equals(readFileSync(join(thisCopy, file)))
  return ours.length === theirs.size && ours.every(isSame)
}

export function checkProfileName(profile: string): string {
  if (/^\.{0,2}$|[/\\]|^node_modules$|^-/.test(profile)) throw new UserError(`"${profile}" is not a profile's name`)
  return profile
}

export function standingIn(home: string, profile: string): Standing {
  const dir = profileDir(home, profile)
  if (!bundlesOf(readManifest(dir)).includes(PACKAGE_NAME) || !existsSync(join(ownCopyIn(dir), 'dist'))) return 'absent'
  return hasThisCode(ownCopyIn(dir)) ? 'current' : 'stale'
}
