/** Turns what a caller passed for a path into the path that the system will use. */
import { isAbsolute, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { attempt, disk } from '../evidence/disk.ts'
import { isRecord } from '../evidence/values.ts'
import { folderAt, mayHoldLinks } from './folders.ts'

const MAX_LINKS = 40
const NO_THROW = { throwIfNoEntry: false } as const
const NEEDS_TIDYING = sep === '/' ? /\/(?:\.{0,2}(?:\/|$))/ : /^/

/** `undefined` for a descriptor, a handle, or a value that Node will reject by itself. */
export function pathText(value: unknown): string | undefined {
  if (typeof value === 'string') return value
  if (value instanceof Uint8Array) return Buffer.from(value).toString()
  return isRecord(value) && value.href && value.protocol === 'file:'
    ? attempt(() => fileURLToPath(value as unknown as URL))
    : undefined
}

export function absolute(path: string): string {
  if (isAbsolute(path) && !NEEDS_TIDYING.test(path)) return path
  // The system follows a link before it applies `..`, while `resolve` only shortens the text.
  const climb = sep === '/' ? /^(.*(?:^|\/)\.\.)(?:\/(.*))?$/s.exec(path) : null
  const base = climb && attempt(() => disk.realpathSync(climb[1] as string))
  return base ? join(base, climb[2] ?? '').replace(/(?<=.)\/$/, '') : resolve(path)
}

/** Follows links in an absolute path, a dangling last one included. */
export function followLinks(path: string, last: boolean, hops = 0): string {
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
