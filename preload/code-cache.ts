/**
 * Loads the runtime with V8's code cache, which cuts what it adds to a start. Node's own compile cache would take in
 * every plugin's source too, and with it any key that is written there.
 */
import { readFileSync, statSync } from 'fs'
import { createRequire } from 'module'
import { dirname, join } from 'path'
import { Script } from 'vm'
import { attempt, disk, writeAtomically } from '../evidence/disk.ts'

/** In a copy of this package, the folder of its commands' compiled code. */
export const CODE_CACHE = '.cache'

const CHECKSUM_BYTES = 4
const MAX_FILES = 4

/** V8 trusts the data that it is given, so a damaged file must not reach it. */
const checksumOf = (data: Buffer): number => process.getBuiltinModule('node:zlib').crc32(data)

function readCache(path: string): Buffer | undefined {
  const bytes = readFileSync(path)
  const data = bytes.subarray(CHECKSUM_BYTES)
  return bytes.readUInt32LE() === checksumOf(data) ? data : undefined
}

function writeCache(path: string, data: Buffer): void {
  const header = Buffer.alloc(CHECKSUM_BYTES)
  header.writeUInt32LE(checksumOf(data))
  const others = attempt(() => disk.readdirSync(dirname(path))) ?? []
  if (others.length >= MAX_FILES) for (const name of others) disk.unlinkSync(join(dirname(path), name))
  writeAtomically(path, Buffer.concat([header, data]))
}

/** A cache that V8 rejects is made anew, if `mayWrite`. */
export function startRuntime(file: string, cacheDir: string, mayWrite: boolean): void {
  const { size, ctimeMs } = statSync(file)
  const path = join(cacheDir, `${process.version}-${size}-${ctimeMs}`)
  const cachedData = attempt(() => readCache(path))
  const source = `(function (module, require, __filename, __dirname) {${readFileSync(file, 'utf8')}\n})`
  const script = new Script(source, { filename: file, cachedData })
  const module = { exports: {} as typeof import('./runtime.ts') }
  ;(script.runInThisContext() as (...args: unknown[]) => void)(module, createRequire(file), file, dirname(file))
  module.exports.start({ late: false })
  // By now the cache takes in every function that a start runs. On a read-only disk each start compiles anew.
  if (mayWrite && (!cachedData || script.cachedDataRejected)) attempt(() => writeCache(path, script.createCachedData()))
}
