/** Reads a target once into a tarball in memory, so that what is scanned, tried and installed is the same bytes. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { attempt } from '../../evidence/disk.ts'
import { CREDENTIAL_PLACES, forwardSlashes, placeFinder } from '../../evidence/places.ts'
import type { ScanReport } from '../../evidence/scan-report.ts'
import { harvestFile } from '../../evidence/secrets/harvest.ts'
import { redact } from '../../evidence/secrets/redact.ts'
import { clip } from '../../evidence/text.ts'
import { dig } from '../../evidence/values.ts'
import { PACKAGE_NAME, UserError } from '../../evidence/words.ts'
import { namesOf, packageOf, parseJson, pathsIn, textAt } from '../../static/package/manifest.ts'
import { scanBatch } from '../../static/scanner.ts'
import { openTarget } from '../../static/sources/open.ts'
import { filesOf, pack } from '../../static/sources/pack.ts'
import { inScratchFolder } from '../../static/sources/programs.ts'
import type { Location, ScanRequest } from '../../static/sources/target.ts'
import { leadsOutside, type Tree, type TreeFile } from '../../static/sources/tree.ts'
import { installedDir } from './places.ts'
import type { Packed } from './pnpm.ts'

type Files = ReadonlyMap<string, TreeFile>

export interface Artifact extends Packed {
  target: string
  /** `name@version`. */
  label: string
  manifest: unknown
  files: Files
  origin: Pick<Tree, 'source' | 'listedRepository'>
  /** Files of a working folder that hold the user's own secrets. */
  withheld: string[]
}

const MAX_LABEL = 250

const credentialPlaceOf = placeFinder(CREDENTIAL_PLACES)
const textOf = (file: TreeFile): string => new TextDecoder().decode(file.read())

/** Each file is read once: a folder may change between two readings. */
export function contentsOf(tree: Tree): { files: Files; withheld: string[] } {
  const files = new Map<string, TreeFile>()
  const withheld: string[] = []
  for (const [path, file] of filesOf(tree)) {
    const isLogin = tree.source.kind === 'folder' && credentialPlaceOf(`/${path}`)
    if (isLogin && harvestFile(path, textOf(file)).secrets.length > 0) withheld.push(path)
    else {
      const content = file.read()
      files.set(path, { ...file, read: () => content })
    }
  }
  return { files, withheld }
}

/** A missing entry or patch stops DSH's boot. A checkout often lacks its build output. */
function checkBuilt(manifest: unknown, files: Files): void {
  const has = (path: string): boolean =>
    ['', '.js', '/index.js'].some(ending => files.has(posix.normalize(path + ending)))
  const entries = pathsIn(dig(manifest, 'exports', '.') ?? dig(manifest, 'exports') ?? dig(manifest, 'main'))
  const patches = pathsIn(dig(manifest, 'dsh', 'bundle', 'patch'))
  const missing = [...(entries.some(has) ? [] : entries), ...patches].find(path => !has(path))
  if (missing !== undefined)
    throw new UserError(
      `It lacks ${missing}, and no build script is run. Give a built folder or the published package.`,
    )
}

/** pnpm would copy that folder of the user's in with it, unscanned. */
function checkDependencies(manifest: unknown): void {
  for (const [name, specifier] of namesOf(manifest, 'dependencies', 'optionalDependencies')) {
    const path = /^(?:(?:git\+)?file:|link:|(?=[./\\]|~[/\\]|[a-z]:[/\\]))(.*)/is.exec(specifier)?.[1]
    if (path !== undefined && (path.startsWith('~') || leadsOutside(posix.normalize(forwardSlashes(path)))))
      throw new UserError(`Its dependency ${name} is a path outside it.`)
  }
}

async function read(request: ScanRequest): Promise<Artifact> {
  const tree = await openTarget(request)
  const [gap] = tree.gaps
  if (gap) throw new UserError(`It cannot be read whole. ${gap.file}: ${gap.detail}.`)
  const manifestFile = tree.files.get('package.json')
  if (!manifestFile) throw new UserError('It has no package.json.')
  const { files, withheld } = contentsOf(tree)
  const manifest = parseJson(textOf(files.get('package.json') ?? manifestFile), 'Its package.json')
  const name = textAt(manifest, 'name') ?? ''
  if (packageOf(name) !== name) throw new UserError('Its package.json gives no valid name.')
  // It would replace stakeout in a profile, and go unwatched in a trial.
  if (name.toLowerCase() === PACKAGE_NAME)
    throw new UserError('It has the name of stakeout, which only "stakeout init" installs.')
  checkBuilt(manifest, files)
  checkDependencies(manifest)
  const origin = { source: tree.source, listedRepository: tree.listedRepository }
  const label = clip(redact([name, textAt(manifest, 'version')].filter(Boolean).join('@')), MAX_LABEL)
  return { target: request.target, name, label, manifest, files, withheld, origin, tarball: pack(files) }
}

/** Runs none of it. @throws UserError that names the target, if it is no package that could be installed. */
export function obtain(request: ScanRequest): Promise<Artifact> {
  return read(request).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(`${redact(request.target)}: ${error.message}`) : error
  })
}

async function scanAt(target: string, location: Location, dependencies = true): Promise<ScanReport> {
  return (await scanBatch([{ target, location, dependencies }]))[0] as ScanReport
}

export function scanArtifact({ target, tarball, origin }: Artifact): Promise<ScanReport> {
  return inScratchFolder(folder => {
    const path = join(folder, 'package.tgz')
    writeFileSync(path, tarball)
    return scanAt(target, { kind: 'tarball', path, origin })
  })
}

/** `dir` is the profile's real folder. */
export function scanInstalled(dir: string, name: string, dependencies: boolean): Promise<ScanReport> {
  return scanAt(name, { kind: 'folder', path: installedDir(dir, name), bounds: [dir] }, dependencies)
}

/** pnpm takes the carriage return out of a command's first line. */
function isSame(installed: Buffer, original: Uint8Array): boolean {
  const unix = (bytes: Uint8Array): string =>
    Buffer.from(bytes)
      .toString('latin1')
      .replace(/^(#!.*)\r\n/, '$1\n')
  return installed.equals(original) || unix(installed) === unix(original)
}

/** The first of `files` that a folder lacks, or holds with other bytes. */
export function firstDifference(files: Files, folder: string): string | undefined {
  return [...files].find(([path, file]) => !attempt(() => isSame(readFileSync(join(folder, path)), file.read())))?.[0]
}
