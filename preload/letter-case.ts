import { basename, dirname, join } from 'node:path'
import { disk } from '../evidence/disk.ts'

/** Whether the disk that holds a path, or would hold it, finds a name that is written in another letter case. */
export function ignoresCase(path: string): boolean {
  const [folder, name] = [dirname(path), basename(path)]
  if (folder === path) return false
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase()
  return other !== name && disk.existsSync(path) ? disk.existsSync(join(folder, other)) : ignoresCase(folder)
}
