/** Installing from sources that stay in the profile, since pnpm goes back to a source at each later install. */
import { createHash } from 'node:crypto'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { attempt, writeAtomically } from '../../evidence/disk.ts'
import { profileDir } from '../../evidence/layout.ts'
import { readManifest } from '../../evidence/profile.ts'
import { namesOf } from '../../static/package/manifest.ts'
import { dsh } from './dsh.ts'
import { installedDir, KEPT_SOURCES } from './places.ts'

export interface Packed {
  name: string
  tarball: Buffer
}

/** `path` is a folder within the profile. */
export type Installable = Packed | { name: string; path: string }

/** The name and specifier of each package that a profile's manifest asks for. */
export const specifiersIn = (dir: string): [string, string][] =>
  namesOf(readManifest(dir), 'dependencies', 'devDependencies')

export const registryFlags = (registry: string | undefined): string[] => (registry ? [`--registry=${registry}`] : [])

/** Copies a tarball into the profile, under a name that its bytes decide. */
function keep(dir: string, { name, tarball }: Packed): string {
  const digest = createHash('sha256').update(tarball).digest('hex').slice(0, 16)
  const path = `${KEPT_SOURCES}/${name.replace('@', '').replace('/', '-')}-${digest}.tgz`
  writeAtomically(join(dir, path), tarball)
  return path
}

/** No install script runs, and each package keeps its place among the layers. */
export function installPackages(
  home: string,
  profile: string,
  packages: readonly Installable[],
  flags: string[] = [],
): void {
  const dir = profileDir(home, profile)
  const specifiers = packages.map(each => `${each.name}@file:${'path' in each ? each.path : keep(dir, each)}`)
  // pnpm keeps a local package that it has installed before, even when the source has changed.
  for (const { name } of packages) rmSync(installedDir(dir, name), { recursive: true, force: true })
  dsh(['plugin', '--profile', profile, 'add', '--ignore-scripts', ...flags, ...specifiers], {
    env: { ...process.env, DSH_HOME: home },
  })

  // Snapshots hold their own copies.
  const used = specifiersIn(dir).map(([, specifier]) => specifier)
  for (const file of attempt(() => readdirSync(join(dir, KEPT_SOURCES))) ?? [])
    if (!used.some(specifier => specifier.endsWith(file))) rmSync(join(dir, KEPT_SOURCES, file), { recursive: true })
}
