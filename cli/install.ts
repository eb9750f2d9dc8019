/** Puts this copy of the package into a DSH profile. */
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { makePrivateDir } from '../evidence/disk.ts'
import { stateDir } from '../evidence/home.ts'
import { ownCopyIn, PATCH_FILE, profileDir } from '../evidence/layout.ts'
import { bundlesOf, readManifest } from '../evidence/profile.ts'
import { dig } from '../evidence/values.ts'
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

/** pnpm keeps what it has for a source that it has seen, so each install comes from a folder of its own. */
function stage(home: string, profile: string): string {
  const dir = join(
    stateDir(home),
    'packages',
    encodeURIComponent(profile).replaceAll('%', '_'),
    Date.now().toString(36),
  )
  makePrivateDir(dir)
  for (const name of ['dist', PATCH_FILE]) cpSync(join(thisCopy, name), join(dir, name), { recursive: true })
  const { scripts: _scripts, devDependencies: _dev, ...manifest } = readManifest(thisCopy) ?? {}
  writeFileSync(join(dir, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
  return dir
}

export function install(home: string, profile: string): void {
  const staged = stage(home, profile)
  // pnpm keeps an installed package of the same version, so the old copy is moved out of its way until this one is in.
  const installed = ownCopyIn(profileDir(home, profile))
  const aside = join(dirname(installed), `.${PACKAGE_NAME}-previous`)
  rmSync(aside, { recursive: true, force: true })
  if (existsSync(installed)) renameSync(installed, aside)
  // Relative to the profile, so that the home can be moved.
  const source = `${PACKAGE_NAME}@file:${relative(profileDir(home, profile), staged).replaceAll(sep, '/')}`
  const { error, status, stdout, stderr } = spawnSync('dsh', ['plugin', '--profile', profile, 'add', source], {
    encoding: 'utf8',
  })
  if (error || status !== 0) {
    if (existsSync(aside) && !existsSync(installed)) renameSync(aside, installed)
    rmSync(staged, { recursive: true })
    if (dig(error, 'code') === 'ENOENT') throw new UserError('dsh is not on PATH. Install DeepSeek Harness first.')
    process.stderr.write(`${stdout}${stderr}`)
    throw error ?? new UserError(`"dsh plugin add" failed with status ${status}`)
  }
  const earlier = readdirSync(dirname(staged)).map(name => join(dirname(staged), name))
  for (const dir of [aside, ...earlier]) if (dir !== staged) rmSync(dir, { recursive: true, force: true })
  if (standingIn(home, profile) !== 'current')
    throw new UserError(`"dsh plugin add" did not leave this copy in profile ${profile}`)
}
