import { existsSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { makePrivateDir } from '../../evidence/disk.ts'

/** Below the project's folder. */
export const CASSETTE_DIR = join('.stakeout', 'cassettes')
export const OVERLAY_DIR = join('.stakeout', 'overlays')
export const EXTENSION = '.jsonl'

/** A bare name, with no slash and no dot, is a cassette in the default folder. Anything else is a path. */
export const cassettePath = (name: string): string =>
  /[./\\]/.test(name) ? name : join(CASSETTE_DIR, name + EXTENSION)

/** Makes the folder for a file. Our own folders ignore themselves in Git; the user's are left as they are. */
export function makeRoomFor(path: string): void {
  const dir = dirname(resolve(path)) + sep
  makePrivateDir(dir)
  for (const own of [CASSETTE_DIR, OVERLAY_DIR]) {
    const at = dir.lastIndexOf(sep + own + sep)
    const ignore = join(dir.slice(0, at + 1), own, '.gitignore')
    if (at >= 0 && !existsSync(ignore)) writeFileSync(ignore, '*\n')
  }
}
