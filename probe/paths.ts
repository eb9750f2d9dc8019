/** Turns what a caller passed for a path into the path that the system will use. */
import { isAbsolute, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { attempt, disk } from '../evidence/disk.ts'
import { plainDrivePath } from '../evidence/spelling.ts'
import { isRecord } from '../evidence/values.ts'
import { folderAt, mayHoldLinks } from './folders.ts'

const MAX_LINKS = 40
/** The system refuses a longer path. */
const MAX_PATH = sep === '/' ? 4096 : 32_767
const NO_THROW = { throwIfNoEntry: false } as const
const NEEDS_TIDYING = /\/(?:\.{0,2}(?:\/|$))/

/** `undefined` for a descriptor, a handle, or a value that Node will reject by itself. */
export function pathText(value: unknown): string | undefined {
  if (typeof value === 'string') return value
  if (value instanceof Uint8Array) return Buffer.from(value).toString()
  return isRecord(value) && value.href && value.protocol === 'file:'
    ? attempt(() => fileURLToPath(value as unknown as URL))
    : undefined
}

/** Taken now, since libraries replace it with a cached or a made-up folder. */
const { cwd } = process

function workingFolder(): string {
  try {
    return cwd()
  } catch {
    // It has been removed, but `..` still leads out of it.
    return attempt(() => disk.readlinkSync('/proc/self/cwd').replace(/ \(deleted\)$/, '')) ?? sep
  }
}

/** Windows also knows a name by a short form, such as `STAKEO~1`. */
function absoluteOnWindows(path: string): string {
  const plain = plainDrivePath(resolve(path))
  return /~\d[^\\]*$/.test(plain) ? (attempt(() => disk.realpathSync(plain)) ?? plain) : plain
}

export function absolute(path: string): string {
  if (sep !== '/') return absoluteOnWindows(path)
  if (isAbsolute(path) && !NEEDS_TIDYING.test(path)) return path
  // The system follows a link before it applies `..`, while `resolve` only shortens the text.
  const climb = /^(.*(?:^|\/)\.\.)(?:\/(.*))?$/s.exec(path)
  const base = climb && attempt(() => disk.realpathSync(climb[1] as string))
  return base
    ? join(base, climb[2] ?? '').replace(/(?<=.)\/$/, '')
    : resolve(isAbsolute(path) ? sep : workingFolder(), path)
}

/** Follows links in an absolute path, a dangling last one included. */
export function followLinks(path: string, last: boolean, hops = 0): string {
  if (path.length > MAX_PATH) return path
  const cut = path.lastIndexOf(sep)
  const parent = path.slice(0, cut > path.indexOf(sep) ? cut : cut + 1)
  const folder = folderAt(parent)
  const real = folder.real === parent ? path : join(folder.real, path.slice(cut))
  if (!last || hops >= MAX_LINKS || !mayHoldLinks(folder)) return real
  let to: string | undefined
  try {
    if (disk.lstatSync(real, NO_THROW)?.isSymbolicLink()) to = disk.readlinkSync(real)
  } catch {
    // What we may not look at, the caller may not open either.
  }
  return to === undefined
    ? real
    : followLinks(absolute(isAbsolute(to) ? to : `${folder.real}${sep}${to}`), true, hops + 1)
}

/** Where the system can say so, the file behind a descriptor. */
export function pathOfDescriptor(fd: unknown): string | undefined {
  return typeof fd === 'number'
    ? (attempt(() => disk.readlinkSync(`/proc/self/fd/${fd}`)) ?? `/dev/fd/${fd}`)
    : undefined
}
