import { gzipSync } from 'node:zlib'
import { createSync, WriteEntry } from 'tar'
import type { Tree, TreeFile } from './tree.ts'

/** Package managers unpack no links, so each link within the tree becomes a copy of what it leads to. */
export function filesOf(tree: Tree): Map<string, TreeFile> {
  const files = new Map(tree.files)
  const copy = (path: string, file: TreeFile): void => {
    tree.admit(path, file.size)
    files.set(path, file)
  }
  for (const link of tree.links.keys()) {
    const target = tree.follow(link)
    const file = tree.files.get(target)
    if (file) copy(link, file)
    else for (const [path, inner] of tree.below(target).files) copy(`${link}/${path}`, inner)
  }
  return files
}

/**
 * A package's tarball, with plain files only and nothing for two unpackers to read differently. The same files give the
 * same bytes.
 */
export function pack(files: ReadonlyMap<string, TreeFile>): Buffer {
  const entries = [...files]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(
      ([path, { executable, read }]) =>
        new WriteEntry({ path: `package/${path}`, mode: executable ? 0o755 : 0o644, mtime: new Date(0) }, read()),
    )
  // Stored, not compressed: it never travels, and a scan refuses what unpacks to 1,000 times its size.
  return gzipSync(Buffer.concat([...createSync({}, entries)]), { level: 0 })
}
