/** Puts this copy of the package into a DSH profile. */
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { realPathOf } from '../../evidence/disk.ts'
import { isWithin } from '../../evidence/home.ts'
import { PATCH_FILE, profileDir, STAGED_COPY } from '../../evidence/layout.ts'
import { readManifest } from '../../evidence/profile.ts'
import { PACKAGE_NAME, UserError } from '../../evidence/words.ts'
import { standingIn } from '../install.ts'
import { thisCopy } from '../launch.ts'
import { installBesideLost } from './sources.ts'

/** Copies what DSH needs of this copy into a folder. */
function stage(dir: string): void {
  rmSync(dir, { recursive: true, force: true })
  for (const name of ['dist', PATCH_FILE]) cpSync(join(thisCopy, name), join(dir, name), { recursive: true })
  const { scripts: _scripts, devDependencies: _dev, ...manifest } = readManifest(thisCopy) ?? {}
  writeFileSync(join(dir, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
}

export function install(home: string, profile: string): void {
  const dir = profileDir(home, profile)
  if (isWithin(realPathOf(dir), thisCopy))
    throw new UserError('This needs a stakeout command from outside the profile, since it replaces the one in there.')
  stage(join(dir, STAGED_COPY))
  const notes = installBesideLost(home, profile, { name: PACKAGE_NAME, path: STAGED_COPY })
  if (standingIn(home, profile) !== 'current') throw new UserError('"dsh plugin add" did not install this copy.')
  for (const note of notes) console.log(note)
}
