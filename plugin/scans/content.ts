/** Tells whether an installed plugin has changed, without scanning it. */
import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { closureOf } from '../../evidence/profile.ts'
import { UserError } from '../../evidence/words.ts'
import { LIMITS, UNLISTED_FOLDERS } from '../../static/limits.ts'

export interface Content {
  /** Costs a `stat` of each file. A new install of the same bytes changes it. */
  stamp: string
  /** Costs a read of each file. */
  hash(): Promise<string>
}

async function filesIn(root: string): Promise<string[]> {
  const files: string[] = []
  const folders = [root]
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      if (!UNLISTED_FOLDERS.has(entry.name)) (entry.isDirectory() ? folders : files).push(join(folder, entry.name))
    }
    if (files.length > LIMITS.files) throw new UserError(`It has over ${LIMITS.files} files.`)
  }
  return files.sort()
}

/** A dependency counts by its manifest, which has its version. */
export async function contentOf(dir: string): Promise<Content> {
  const libraries = [...closureOf(dir)].slice(1)
  const listed = [
    ...(await filesIn(dir)).map(path => ({ path, name: relative(dir, path) })),
    ...libraries.map(library => ({ path: join(library, 'package.json'), name: 'a dependency' })),
  ]
  // A link may lead nowhere.
  const stats = await Promise.all(listed.map(({ path }) => stat(path).catch(() => undefined)))
  const files = listed.flatMap((file, at) => (stats[at]?.isFile() ? { ...file, stats: stats[at] } : []))
  if (files.reduce((sum, { stats: { size } }) => sum + size, 0) > LIMITS.totalBytes)
    throw new UserError('It is larger than a scan accepts.')
  const stamps = files.map(({ name, stats: { ino, size, ctimeMs } }) => [name, ino, size, ctimeMs])
  return {
    stamp: createHash('sha256').update(JSON.stringify(stamps)).digest('hex'),
    async hash() {
      const hash = createHash('sha256')
      for (const {
        path,
        name,
        stats: { size },
      } of files) {
        hash.update(`${name}\0${size}\0`)
        for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer)
      }
      return hash.digest('hex')
    },
  }
}
