/** What this process is. Part of the entry, so it uses nothing that an old Node lacks. */
import { readFileSync, realpathSync } from 'fs'
import { dirname, join } from 'path'
import { fileURLToPath } from 'url'
import { withoutPreload } from '../evidence/node-options.ts'

/** DSH's real script, if this process is DSH about to boot a profile. `dsh plugin` only runs the package manager. */
export function dshEntry(): string | undefined {
  try {
    const script = realpathSync.native(process.argv[1] as string)
    const { name } = JSON.parse(readFileSync(join(dirname(dirname(script)), 'package.json'), 'utf8')) as {
      name?: string
    }
    return name === '@deepseek-ai/dsh' && process.argv[2] !== 'plugin' ? script : undefined
  } catch {
    // No script, or no package around it: this is some other program.
    return undefined
  }
}

export function isSupportedNode(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number)
  return major >= 24 || (major === 22 && minor >= 19)
}

/** Children then start as if we were absent, except those that a plugin starts, which are handed the preload anew. */
export function leaveNodeOptions(preload: string): void {
  const kept = withoutPreload(process.env.NODE_OPTIONS, value => {
    try {
      return realpathSync.native(value.startsWith('file:') ? fileURLToPath(value) : value) === preload
    } catch {
      // A package name, or a path that is gone: not ours.
      return false
    }
  })
  if (kept) process.env.NODE_OPTIONS = kept
  else delete process.env.NODE_OPTIONS
}
