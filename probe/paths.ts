/** Turns what a caller passed for a path into the path that the system will use. */
import { isAbsolute, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { LRUCache } from 'lru-cache'
import { attempt, disk, realPathOf } from '../evidence/disk.ts'
import { isRecord } from '../evidence/values.ts'

const MAX_LINKS = 40
const NO_THROW = { throwIfNoEntry: false } as const
const NEEDS_TIDYING = sep === '/' ? /\/(?:\.{0,2}(?:\/|$))/ : /^/
const realDirs = new LRUCache<string, string>({ max: 1024 })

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

function withRealParent(path: string): string {
  const cut = path.lastIndexOf(sep)
  if (cut <= path.indexOf(sep)) return path
  const parent = path.slice(0, cut)
  let real = realDirs.get(parent)
  if (real === undefined) realDirs.set(parent, (real = realPathOf(parent)))
  return real === parent ? path : join(real, path.slice(cut))
}

/** Follows links in an absolute path, a dangling last one included. Most paths cost one `lstat`. */
export function followLinks(path: string, last: boolean): string {
  let real = withRealParent(path)
  try {
    for (let hops = 0; last && hops < MAX_LINKS && disk.lstatSync(real, NO_THROW)?.isSymbolicLink(); hops++) {
      const to = disk.readlinkSync(real)
      real = withRealParent(absolute(isAbsolute(to) ? to : `${real.slice(0, real.lastIndexOf(sep))}${sep}${to}`))
    }
  } catch {
    // What we may not look at, the caller may not open either.
  }
  return real
}

let generation = 0

/** Rises whenever a path may have come to mean another file. */
export const pathGeneration = (): number => generation

export function forgetPaths(): void {
  generation++
  if (realDirs.size > 0) realDirs.clear()
}

/** Where the system can say so, the file behind a descriptor. */
export function pathOfDescriptor(fd: unknown): string | undefined {
  return typeof fd === 'number'
    ? (attempt(() => disk.readlinkSync(`/proc/self/fd/${fd}`)) ?? `/dev/fd/${fd}`)
    : undefined
}
