/** A profile as parts that are saved and replaced one by one: each settings file, installed package and kept source. */
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { attempt, realPathOf, writeAtomically } from '../../evidence/disk.ts'
import { PATCH_FILE, STAGED_COPY } from '../../evidence/layout.ts'
import { KEPT_SOURCES } from './places.ts'

/** The manifest goes last, so that it never lists a bundle that is not there yet. */
const SETTINGS = ['pnpm-workspace.yaml', 'pnpm-lock.yaml', PATCH_FILE, 'package.json']
const STAGING = '.stakeout-staging'

/** A file has a `size` and a link has a `link`. Any other entry is a folder. */
interface Entry {
  path: string
  mode: number
  size?: number
  link?: string
}

function listed(dir: string, folder: string): string[] {
  const names = fs.existsSync(join(dir, folder)) ? fs.readdirSync(join(dir, folder)).sort() : []
  return names.map(name => `${folder}/${name}`)
}

/** What lies directly in `node_modules`, and in its scopes. */
export const modulesIn = (dir: string): string[] =>
  listed(dir, 'node_modules').flatMap(part => (part.includes('/@') ? listed(dir, part) : part))

export function partsOf(dir: string): string[] {
  const present = [STAGED_COPY, ...SETTINGS].filter(name => fs.existsSync(join(dir, name)))
  return [...modulesIn(dir), ...listed(dir, KEPT_SOURCES), ...present]
}

export const isPartName = (name: string): boolean =>
  !name.split(/[/\\]/).includes('..') &&
  ([STAGED_COPY, ...SETTINGS].includes(name) ||
    ['node_modules', KEPT_SOURCES].includes(/^(.+?)\/./.exec(name)?.[1] ?? ''))

/** A line of JSON that lists the entries, then each file's bytes. A settings file may be a link into the user's dotfiles. */
export function readPart(dir: string, part: string): Buffer {
  const root = SETTINGS.includes(part) ? realPathOf(join(dir, part)) : join(dir, part)
  const entries: Entry[] = []
  const contents: Buffer[] = []
  const paths = ['']
  for (const path of paths) {
    const stats = fs.lstatSync(root + path)
    const mode = stats.mode & 0o777
    if (stats.isSymbolicLink()) entries.push({ path, mode, link: fs.readlinkSync(root + path) })
    else if (stats.isFile()) {
      const content = fs.readFileSync(root + path)
      entries.push({ path, mode, size: content.length })
      contents.push(content)
    } else if (stats.isDirectory()) {
      entries.push({ path, mode })
      for (const name of fs.readdirSync(root + path).sort()) paths.push(`${path}/${name}`)
    }
  }
  return Buffer.concat([Buffer.from(`${JSON.stringify(entries)}\n`), ...contents])
}

function unpack(bytes: Buffer, root: string): void {
  let at = bytes.indexOf('\n') + 1
  for (const { path, mode, size, link } of JSON.parse(bytes.toString('utf8', 0, at)) as Entry[]) {
    if (link !== undefined) fs.symlinkSync(link, root + path, 'junction')
    else {
      if (size === undefined) fs.mkdirSync(root + path)
      else fs.writeFileSync(root + path, bytes.subarray(at, (at += size)))
      fs.chmodSync(root + path, mode)
    }
  }
}

/**
 * Unpacks every part before it touches any, so that a full disk or a damaged snapshot changes nothing. What follows is
 * renames.
 */
export function replaceParts(dir: string, wanted: Map<string, () => Buffer>, unwanted: readonly string[]): void {
  const staging = join(dir, STAGING)
  const staged = (age: 'new' | 'old', part: string): string => join(staging, `${age}-${encodeURIComponent(part)}`)
  const clear = (): void => fs.rmSync(staging, { recursive: true, force: true })
  const setAside = (part: string): void => {
    if (attempt(() => fs.lstatSync(join(dir, part)))) fs.renameSync(join(dir, part), staged('old', part))
  }
  clear()
  fs.mkdirSync(staging, { recursive: true, mode: 0o700 })
  try {
    for (const [part, read] of wanted) unpack(read(), staged('new', part))
    for (const part of [...wanted.keys()].filter(name => !SETTINGS.includes(name))) {
      fs.mkdirSync(dirname(join(dir, part)), { recursive: true })
      setAside(part)
      fs.renameSync(staged('new', part), join(dir, part))
    }
    for (const part of SETTINGS.filter(name => wanted.has(name))) {
      const path = realPathOf(join(dir, part))
      if (path === join(dir, part)) fs.renameSync(staged('new', part), path)
      // The file behind a link may be on another disk.
      else writeAtomically(path, fs.readFileSync(staged('new', part)))
    }
    for (const part of unwanted.toReversed()) setAside(part)
  } finally {
    clear()
  }
  // Removing a folder fails unless it is empty.
  for (const folder of new Set([...unwanted.map(dirname), 'node_modules', '.'].sort().reverse()))
    attempt(() => fs.rmdirSync(join(dir, folder)))
}
