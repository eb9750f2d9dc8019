import { readFileSync, statSync } from 'node:fs'
import { posix } from 'node:path'
import type { ScanGap } from '../../evidence/scan-report.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { messageOf, UserError } from '../../evidence/words.ts'
import { inMebibytes, LIMITS } from '../limits.ts'
import { isExecutable, leadsOutside, Tree } from './tree.ts'

/** Package managers drop the first folder of every path, whatever its name, and pnpm keeps a file that is in none. */
const installedAs = (path: string): string =>
  posix.normalize(path.slice(path.search(/[/\\]/) + 1).replaceAll('\\', '/'))

export function readArchiveBytes(path: string): Buffer {
  if (statSync(path).size <= LIMITS.totalBytes) return readFileSync(path)
  throw new UserError(`The archive is over ${inMebibytes(LIMITS.totalBytes)}, which is more than a scan accepts.`)
}

/** Reads a tarball into memory. Nothing is extracted, so no path or link in it reaches the disk. */
export async function readArchive(bytes: Uint8Array): Promise<Tree> {
  const { entries } = await import('tar')
  const tree = new Tree({ kind: 'tarball' })
  const gap = (file: string, reason: ScanGap['reason'], detail: string): void => {
    tree.gaps.push({ file, reason, detail, canRun: true })
  }
  let count = 0
  const packedAs = new Map<string, string>()
  try {
    for await (const entry of entries(bytes, { strict: true })) {
      count++
      const path = installedAs(entry.path)
      tree.admit(path, entry.size)
      if (leadsOutside(entry.path) || leadsOutside(path))
        gap(entry.path, 'outside-target', 'its path leaves the archive')
      else if (entry.type === 'SymbolicLink') tree.addLink(path, entry.linkpath ?? '/')
      else if (entry.type === 'Link')
        tree.addLink(path, posix.relative(`/${posix.dirname(path)}`, `/${installedAs(entry.linkpath ?? '')}`))
      else if (entry.type.endsWith('File')) {
        // Which of the two is installed depends on the package manager.
        if (getOrCreate(packedAs, path, () => entry.path) !== entry.path)
          gap(entry.path, 'unreadable', 'two entries unpack to one path')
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
  return tree
}
