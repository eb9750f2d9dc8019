import { createHash } from 'node:crypto'
import { basename, resolve } from 'node:path'
import { attempt, disk } from '../../../evidence/disk.ts'
import { UserError } from '../../../evidence/words.ts'
import { CASSETTE_DIR, listCassettes, viewCassette } from '../../../replay/display.ts'
import type { Answers } from '../answers.ts'
import type { Request } from '../requests.ts'

const idOf = (path: string): string => createHash('sha256').update(path).digest('hex').slice(0, 16)

/** Those in the workspace's own folder, and those that DSH has `used`. Links are left out. */
function filesOf(used: Iterable<string>): { path: string; modified: number }[] {
  const paths = new Set([...listCassettes(CASSETTE_DIR).map(({ path }) => path), ...used].map(path => resolve(path)))
  return [...paths]
    .flatMap(path => {
      const stats = attempt(() => disk.lstatSync(path))
      return stats?.isFile() ? { path, modified: stats.mtimeMs } : []
    })
    .sort((a, b) => b.modified - a.modified)
}

export function cassettesOf(used: Iterable<string>): Answers['cassettes'] {
  return filesOf(used).map(({ path, modified }) => ({ id: idOf(path), name: basename(path), modified }))
}

export function cassetteOf(used: Iterable<string>, { id, ...page }: Request<'cassette'>): Answers['cassette'] {
  const file = filesOf(used).find(({ path }) => idOf(path) === id)
  if (!file) throw new UserError('no such cassette')
  return viewCassette(file.path, page)
}
