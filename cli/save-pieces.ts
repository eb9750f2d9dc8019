import { basename, dirname, join, resolve } from 'node:path'
import { attempt, disk, realPathOf, withFile, writeAll } from '../evidence/disk.ts'
import { UserError } from '../evidence/words.ts'

/** Writes text as it is made, to a file that only its owner can read. An earlier file stays until the new one is whole. */
export function savePieces(file: string, pieces: Iterable<string>): void {
  const fill = (fd: number): void => {
    for (const piece of pieces) writeAll(fd, piece)
  }
  const path = realPathOf(resolve(file))
  const existing = disk.statSync(resolve(file), { throwIfNoEntry: false })
  if (existing?.isDirectory()) throw new UserError(`"${file}" is a folder. Give the name of a file.`)
  if (!disk.existsSync(dirname(path))) throw new UserError(`There is no folder ${dirname(file)} to write the file in.`)
  // A device or a pipe is written to, never replaced.
  if (existing && !existing.isFile()) return withFile(file, 'w', fill)

  const temporary = join(dirname(path), `.${basename(path)}.${process.pid}.tmp`)
  try {
    withFile(temporary, 'wx', fill)
    disk.renameSync(temporary, path)
  } catch (error) {
    attempt(() => disk.unlinkSync(temporary))
    throw error
  }
}
