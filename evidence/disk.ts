import fs from 'node:fs'
import { basename, dirname, join } from 'node:path'

/** `fs` as it was when this module loaded. In the preload that is before any hook, so our own I/O makes no events. */
export const disk = {
  closeSync: fs.closeSync,
  existsSync: fs.existsSync,
  fstatSync: fs.fstatSync,
  fsyncSync: fs.fsyncSync,
  lstatSync: fs.lstatSync,
  mkdirSync: fs.mkdirSync,
  openSync: fs.openSync,
  readdirSync: fs.readdirSync,
  readlinkSync: fs.readlinkSync,
  readSync: fs.readSync,
  realpathSync: fs.realpathSync.native,
  renameSync: fs.renameSync,
  statSync: fs.statSync,
  unlinkSync: fs.unlinkSync,
  writeSync: fs.writeSync,
}

const MAX_TEXT_BYTES = 4 * 1024 * 1024
const decoder = new TextDecoder()

/** The result, or `undefined` where the path is missing, unreadable or otherwise refused by the system. */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation()
  } catch {
    return undefined
  }
}

export function withFile<T>(path: string, flags: string | number, use: (fd: number) => T): T {
  const fd = disk.openSync(path, flags, 0o600)
  try {
    return use(fd)
  } finally {
    disk.closeSync(fd)
  }
}

/** The text of a regular file of up to 4 MiB, or `undefined` where there is none. Never waits on a pipe. */
export function readText(path: string): string | undefined {
  return attempt(() => {
    const stats = disk.statSync(path, { throwIfNoEntry: false })
    if (!stats?.isFile() || stats.size > MAX_TEXT_BYTES) return undefined
    const bytes = Buffer.allocUnsafeSlow(stats.size)
    return decoder.decode(
      bytes.subarray(
        0,
        withFile(path, 'r', fd => disk.readSync(fd, bytes)),
      ),
    )
  })
}

export function writeAll(fd: number, text: string | Uint8Array): void {
  const bytes = Buffer.from(text)
  for (let written = 0; written < bytes.length;) written += disk.writeSync(fd, bytes, written)
}

/** Works while the process exits too, and where standard error is closed does nothing. */
export function writeToStandardError(text: string): void {
  attempt(() => writeAll(2, text))
}

export function makePrivateDir(path: string): void {
  disk.mkdirSync(path, { recursive: true, mode: 0o700 })
}

/** Replaces a file in one step: a reader sees the old text or the new, never a part. */
export function writeAtomically(path: string, text: string | Uint8Array): void {
  makePrivateDir(dirname(path))
  const temporary = join(dirname(path), `.${basename(path)}.${Math.random().toString(36).slice(2)}.tmp`)
  try {
    withFile(temporary, 'wx', fd => {
      writeAll(fd, text)
      disk.fsyncSync(fd)
    })
    disk.renameSync(temporary, path)
  } catch (error) {
    attempt(() => disk.unlinkSync(temporary))
    throw error
  }
}

/** Changes whenever the file does; empty for a missing file. */
export function stampOf(path: string): string {
  const stats = attempt(() => disk.statSync(path, { throwIfNoEntry: false }))
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : ''
}

/** Follows links as far as the path exists. */
export function realPathOf(path: string): string {
  const real = disk.existsSync(path) ? attempt(() => disk.realpathSync(path)) : undefined
  if (real !== undefined) return real
  const parent = dirname(path)
  return parent === path ? path : join(realPathOf(parent), basename(path))
}
