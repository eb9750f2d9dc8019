/** Remembers what a folder really is, and whether it holds links, so that most paths in a busy one cost no system call. */
import { LRUCache } from 'lru-cache'
import { attempt, disk, realPathOf } from '../evidence/disk.ts'

export interface Folder {
  path: string
  real: string
  /** The `generation` in which it was last looked at on disk. */
  checked: number
  /** Paths met in it since it was last considered for a listing. */
  visits: number
  /** Its change time, while a listing has shown that it holds no link. */
  linkFreeAt?: number
  /** That was confirmed in this tick. */
  trusted: boolean
}

/** Listing an entry costs about a quarter of an `lstat`, and takes about 24 bytes of a folder's size. */
const VISITS_TO_CONSIDER = 256
const BYTES_PER_VISIT = 24 * 16
/** Change times are as coarse as the system's tick, or on old file systems a second or two. */
const isSettled = (changedAt: number): boolean => Date.now() - changedAt > (changedAt % 1000 === 0 ? 2000 : 50)

const folders = new LRUCache<string, Folder>({ max: 1024 })
let generation = 0

/** Rises whenever a path may have come to mean another file. */
export const pathGeneration = (): number => generation

export function forgetPaths(): void {
  generation++
}

const statOf = ({ real }: Folder): { ctimeMs: number; size: number } | undefined =>
  attempt(() => disk.statSync(real, { throwIfNoEntry: false }))

/** Calls come in runs on one folder, and comparing its path is cheaper than looking it up. */
let last: Folder | undefined

export function folderAt(path: string): Folder {
  if (last?.path === path && last.checked === generation) return last
  let folder = folders.get(path)
  if (folder?.checked === generation) return (last = folder)
  const real = realPathOf(path)
  if (folder?.real !== real)
    folders.set(path, (folder = { path, real, checked: generation, visits: 0, trusted: false }))
  folder.checked = generation
  folder.trusted = false
  return folder
}

/** A child or an async call can add a link at any time, so a listing is checked against the folder once in each tick. */
function isStillLinkFree(folder: Folder): boolean {
  if (folder.trusted || folder.linkFreeAt === undefined) return folder.trusted
  folder.trusted = folder.linkFreeAt === statOf(folder)?.ctimeMs
  if (folder.trusted) queueMicrotask(() => (folder.trusted = false))
  else folder.linkFreeAt = undefined
  return folder.trusted
}

/** Lists the folder once its visits have paid for that. */
export function mayHoldLinks(folder: Folder): boolean {
  if (isStillLinkFree(folder)) return false
  if (++folder.visits % VISITS_TO_CONSIDER !== 0) return true
  const stats = statOf(folder)
  if (!stats || stats.size > folder.visits * BYTES_PER_VISIT || !isSettled(stats.ctimeMs)) return true
  folder.visits = 0
  const entries = attempt(() => disk.readdirSync(folder.real, { withFileTypes: true }))
  if (entries?.every(entry => !entry.isSymbolicLink())) folder.linkFreeAt = stats.ctimeMs
  return true
}
