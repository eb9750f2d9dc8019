/** What this process is. Part of the entry, so it uses nothing that an old Node lacks. */
import { readFileSync, realpathSync } from 'fs'
import { basename, dirname, isAbsolute, join } from 'path'
import { fileURLToPath } from 'url'
import { withoutPreload } from '../evidence/node-options.ts'

/** The command line's host, and the desktop app's. */
const HOST_PACKAGES = ['@deepseek-ai/dsh', '@deepseek-ai/dsh-desktop-host']
/** The single-file build starts here, as DSH or, where one of these variables is set, as one of DSH's own children. */
const BOOTSTRAP = 'runtime-bootstrap.mjs'
const CHILD_ROLES = ['DSH_SUBPROCESS_RUNNER', 'DSH_PTC_RUNTIME_NODE', 'DSH_RUNTIME_DOWNLOAD']

function hostScript(started: string): string | undefined {
  if (basename(started) !== BOOTSTRAP) return realpathSync.native(started)
  const isChild = CHILD_ROLES.some(name => name in process.env) || isAbsolute(process.argv[2] ?? '')
  return isChild ? undefined : join(dirname(started), 'node_modules', '@deepseek-ai', 'dsh', 'lib', 'bin.js')
}

/** DSH's real script, if this process is DSH about to boot a profile. `dsh plugin` only runs the package manager. */
export function dshEntry(): string | undefined {
  try {
    const script = process.argv[2] === 'plugin' ? undefined : hostScript(process.argv[1] as string)
    if (script === undefined) return undefined
    const { name } = JSON.parse(readFileSync(join(dirname(dirname(script)), 'package.json'), 'utf8')) as {
      name: string
    }
    return HOST_PACKAGES.includes(name) ? script : undefined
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
