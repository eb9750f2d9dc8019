import { readFileSync, statSync } from 'node:fs'
import { posix } from 'node:path'
import { messageOf, UserError } from '../../evidence/words.ts'
import { inMebibytes, LIMITS } from '../limits.ts'
import { isExecutable, leadsOutside, Tree } from './tree.ts'

const inner = (path: string): string => path.slice(path.indexOf('/') + 1)

export function readArchiveBytes(path: string): Buffer {
  if (statSync(path).size <= LIMITS.totalBytes) return readFileSync(path)
  throw new UserError(`The archive is over ${inMebibytes(LIMITS.totalBytes)}, which is more than a scan accepts.`)
}

/** Reads a tarball into memory. Nothing is extracted, so no path or link in it reaches the disk. */
export async function readArchive(bytes: Uint8Array): Promise<Tree> {
  const { entries } = await import('tar')
  const tree = new Tree({ kind: 'tarball' })
  const gap = (file: string, reason: 'truncated' | 'outside-target', detail: string): void => {
    tree.gaps.push({ file, reason, detail, canRun: true })
  }
  let count = 0
  /** Every path starts with `./`, which is then the folder that package managers drop. */
  let hasDotFolder = true
  try {
    for await (const entry of entries(bytes, { strict: true })) {
      count++
      hasDotFolder &&= /^\.(?:\/|$)/.test(entry.path)
      const path = posix.normalize(entry.path.replaceAll('\\', '/'))
      tree.admit(path, entry.size)
      if (leadsOutside(path)) gap(entry.path, 'outside-target', 'its path leaves the archive')
      else if (entry.type === 'SymbolicLink') tree.addLink(path, entry.linkpath ?? '/')
      else if (entry.type === 'Link')
        tree.addLink(path, posix.relative(`/${posix.dirname(path)}`, `/${entry.linkpath}`))
      else if (entry.type.endsWith('File')) {
        const content = await entry.bytes()
        tree.links.delete(path)
        tree.files.set(path, { size: content.length, executable: isExecutable(entry.mode), read: () => content })
      }
    }
  } catch (error) {
    if (error instanceof UserError) throw error
    if (/ratio/i.test(messageOf(error)))
      throw new UserError('The archive unpacks to over 1,000 times its size, which a scan refuses.')
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b
    if (count === 0 && !isGzip)
      throw new UserError('The file is not a tarball. Give a folder, or a .tgz made by "npm pack".')
    gap('.', 'truncated', 'the archive is cut off or damaged')
  }
  return (hasDotFolder && tree.files.has('package.json')) || isFlat(tree) ? tree : withoutTopFolders(tree)
}

/** Packed by hand with no top folder, and with nothing in a folder that a package manager would put in a top file's place. */
function isFlat({ files }: Tree): boolean {
  return files.has('package.json') && ![...files.keys()].some(path => path.includes('/') && files.has(inner(path)))
}

/** Package managers drop the first folder of every path, whatever its name, and a later entry replaces an earlier one. */
function withoutTopFolders(packed: Tree): Tree {
  const tree = new Tree(packed.source)
  tree.gaps.push(...packed.gaps)
  for (const [path, file] of packed.files) {
    if (tree.files.has(inner(path)))
      tree.gaps.push({ file: path, reason: 'unreadable', detail: 'two entries unpack to one path', canRun: true })
    tree.files.set(inner(path), file)
  }
  for (const [path, target] of packed.links)
    tree.links.set(inner(path), leadsOutside(target) || !target.includes('/') ? '..' : inner(target))
  return tree
}
