/** Whether a profile holds this copy of the package. */
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { ownCopyIn, profileDir } from '../evidence/layout.ts'
import { bundlesOf, readManifest } from '../evidence/profile.ts'
import { PACKAGE_NAME, UserError } from '../evidence/words.ts'
import { thisCopy } from './launch.ts'

export type Standing = 'absent' | 'stale' | 'current'

/** A hash of a copy's code, since two builds can share a version. */
function fingerprintOf(copy: string): string {
  const hash = createHash('sha256')
  const files = readdirSync(join(copy, 'dist'), { recursive: true, withFileTypes: true }).filter(entry =>
    entry.isFile(),
  )
  for (const path of files.map(({ parentPath, name }) => join(parentPath, name)).sort())
    hash.update(relative(copy, path)).update(readFileSync(path))
  return hash.digest('hex').slice(0, 12)
}

export function checkProfileName(profile: string): string {
  if (/^\.{0,2}$|[/\\]|^node_modules$|^-/.test(profile)) throw new UserError(`"${profile}" is not a profile's name`)
  return profile
}

export function standingIn(home: string, profile: string): Standing {
  const dir = profileDir(home, profile)
  if (!bundlesOf(readManifest(dir)).includes(PACKAGE_NAME) || !existsSync(join(ownCopyIn(dir), 'dist'))) return 'absent'
  return fingerprintOf(ownCopyIn(dir)) === fingerprintOf(thisCopy) ? 'current' : 'stale'
}
