import { createHash } from 'node:crypto'
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { attempt } from '../../evidence/disk.ts'
import { isWithin } from '../../evidence/home.ts'
import { UNLISTED_FOLDERS } from '../limits.ts'
import { isExecutable, Tree } from './tree.ts'

/** Finds an installed package as Node would, without leaving `bounds`. */
function findInstalled(name: string, from: string, bounds: readonly string[]): string | undefined {
  const isInside = (path: string): boolean => bounds.some(bound => isWithin(bound, path))
  for (let folder = from; isInside(folder); folder = dirname(folder)) {
    const candidate = join(folder, 'node_modules', name)
    const real = existsSync(candidate) ? realpathSync(candidate) : undefined
    if (real !== undefined) return isInside(real) ? real : undefined
    if (folder === dirname(folder)) break
  }
  return undefined
}

/** `bounds` are other real folders where its dependencies may lie, such as the profile that it is installed in. */
export function readFolder(path: string, bounds: readonly string[] = [], unlisted = UNLISTED_FOLDERS): Tree {
  const root = realpathSync(path)
  const tree = new Tree({ kind: 'folder' })
  const folders = ['']
  let stamps = ''
  for (const folder of folders) {
    const entries = attempt(() => readdirSync(join(root, folder), { withFileTypes: true }))
    if (!entries)
      tree.gaps.push({ file: folder || '.', reason: 'unreadable', detail: 'the folder cannot be listed', canRun: true })
    for (const entry of entries ?? []) {
      if (unlisted.has(entry.name)) continue
      const file = folder ? `${folder}/${entry.name}` : entry.name
      const full = join(root, file)
      const { size = 0, mode = 0, ctimeMs } = (entry.isFile() && attempt(() => lstatSync(full))) || {}
      tree.admit(file, size)
      stamps += `${file}\0${size}\0${ctimeMs}\0`
      if (entry.isDirectory()) folders.push(file)
      else if (entry.isFile())
        tree.files.set(file, { size, executable: isExecutable(mode), read: () => readFileSync(full) })
      else {
        // A pipe or device is never opened, and counts as leading outside.
        const real = entry.isSymbolicLink() ? attempt(() => realpathSync(full)) : undefined
        tree.links.set(
          file,
          real !== undefined && isWithin(root, real) ? relative(root, real).replaceAll(sep, '/') : '..',
        )
      }
    }
  }
  tree.stamp = createHash('sha256')
    .update(stamps + JSON.stringify([...tree.links]))
    .digest('hex')
  const within = [...bounds, root]
  tree.dependency = name => {
    const id = findInstalled(name, root, within)
    return id === undefined ? undefined : { id, open: () => readFolder(id, within) }
  }
  return tree
}
