/** Packages that were installed from the user's own folders and tarballs, which may since have changed or gone. */
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { attempt, realPathOf } from '../../evidence/disk.ts'
import { isWithin } from '../../evidence/home.ts'
import { profileDir } from '../../evidence/layout.ts'
import { readManifest } from '../../evidence/profile.ts'
import { printable } from '../../evidence/text.ts'
import { messageOf } from '../../evidence/words.ts'
import { UNLISTED_FOLDERS } from '../../static/limits.ts'
import { readFolder } from '../../static/sources/folder.ts'
import { openTarget } from '../../static/sources/open.ts'
import { filesOf, pack } from '../../static/sources/pack.ts'
import { contentsOf } from './artifact.ts'
import { installedDir } from './places.ts'
import { type Installable, installPackages, type Packed, specifiersIn } from './pnpm.ts'

interface LocalSource {
  name: string
  path: string
}

function localSources(dir: string, protocol: 'file:' | 'link:'): LocalSource[] {
  return specifiersIn(dir)
    .filter(([name, specifier]) => specifier.startsWith(protocol) && existsSync(installedDir(dir, name)))
    .map(([name, specifier]) => ({ name, path: resolve(dir, specifier.slice(protocol.length)) }))
}

/** A link in `node_modules` holds none of its plugin's bytes, so a snapshot takes the folder too. */
export function linkedFolders(dir: string): Packed[] {
  return localSources(dir, 'link:').flatMap(({ name, path }) => {
    try {
      return { name, tarball: pack(contentsOf(readFolder(path)).files) }
    } catch (error) {
      console.error(printable(`stakeout: only the link to ${name} is kept, and not its folder. ${messageOf(error)}`))
      return []
    }
  })
}

/** An installed package as a tarball, with the packages that came inside it. */
function repack(dir: string, { name }: LocalSource): Packed {
  const manifest = readManifest(installedDir(dir, name))
  const unlisted =
    (manifest?.bundleDependencies ?? manifest?.bundledDependencies) ? new Set<string>() : UNLISTED_FOLDERS
  return { name, tarball: pack(filesOf(readFolder(installedDir(dir, name), [], unlisted))) }
}

async function stillHolds(dir: string, { name, path }: LocalSource): Promise<boolean> {
  const source = await openTarget({ target: path }).catch(() => undefined)
  return [...readFolder(installedDir(dir, name)).files].every(([file, { read }]) =>
    attempt(() => Buffer.compare(source?.files.get(file)?.read() as Uint8Array, read()) === 0),
  )
}

/** pnpm installs nothing while another package's source is gone, so each such package gets a copy of itself as its source. */
export function installBesideLost(home: string, profile: string, wanted: Installable, flags?: string[]): string[] {
  const dir = profileDir(home, profile)
  const lost = localSources(realPathOf(dir), 'file:').filter(
    ({ name, path }) => name !== wanted.name && !existsSync(path),
  )
  installPackages(home, profile, [wanted, ...lost.map(source => repack(dir, source))], flags)
  return lost.map(({ name }) => `The source of ${name} is gone, so it now installs from a copy in the profile.`)
}

/** Copies of the installed packages whose source is gone or would install other bytes. */
export async function withChangedSource(dir: string): Promise<Packed[]> {
  const changed: Packed[] = []
  for (const source of localSources(dir, 'file:'))
    if (!isWithin(dir, source.path) && !(await stillHolds(dir, source))) changed.push(repack(dir, source))
  return changed
}
