/** Puts this copy of the package into a DSH profile. */
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { ownCopyIn, PATCH_FILE, profileDir, STAGED_COPY } from '../evidence/layout.ts'
import { bundlesOf, dependenciesOf, readManifest } from '../evidence/profile.ts'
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

/** pnpm goes back to a package's source at each later install, so the source stays in the profile. */
function stage(dir: string): void {
  rmSync(dir, { recursive: true, force: true })
  for (const name of ['dist', PATCH_FILE]) cpSync(join(thisCopy, name), join(dir, name), { recursive: true })
  const { scripts: _scripts, devDependencies: _dev, ...manifest } = readManifest(thisCopy) ?? {}
  writeFileSync(join(dir, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
}

function dsh(...args: string[]): void {
  const { error, status, stdout, stderr } = spawnSync('dsh', args, { encoding: 'utf8' })
  if (error)
    throw dig(error, 'code') === 'ENOENT' ? new UserError('dsh is not on PATH. Install DeepSeek Harness first.') : error
  if (status === 0) return
  process.stderr.write(`${stdout}${stderr}`)
  throw new UserError(
    `"dsh ${args.join(' ')}" failed with status ${status}. Mend that, then run "stakeout init" again.`,
  )
}

export function install(home: string, profile: string): void {
  const dir = profileDir(home, profile)
  dsh('--version')
  stage(join(dir, STAGED_COPY))
  // pnpm keeps a local package that it has installed before, even from a new source.
  if (dependenciesOf(readManifest(dir), 'dependencies').includes(PACKAGE_NAME))
    dsh('plugin', '--profile', profile, 'remove', PACKAGE_NAME)
  dsh('plugin', '--profile', profile, 'add', `${PACKAGE_NAME}@file:${STAGED_COPY}`)
  if (standingIn(home, profile) !== 'current')
    throw new UserError(`"dsh plugin add" did not leave this copy in profile ${profile}`)
}
