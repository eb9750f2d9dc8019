/** Starts a command under the preload, so that its signals, terminal and exit status are its own. */
import { existsSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { withPreload } from '../evidence/node-options.ts'

const ENV = '/usr/bin/env'
const NOT_FOUND = 127

/** The signals with which a user or a terminal asks a command to stop. */
export const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
const FORWARDED = [...INTERRUPTS, 'SIGQUIT', 'SIGUSR2'] as const

/** The folder of the copy that is running. */
export const thisCopy = dirname(import.meta.dirname)

export const preloadOf = (copy: string): string => join(copy, 'dist', 'preload.cjs')

export function nodeOptionsWith(preload: string): string {
  // Node refuses to import a file with a backslash in its name, but will require it.
  if (sep === '/' && preload.includes('\\')) return withPreload(process.env.NODE_OPTIONS, '--require', preload)
  return withPreload(process.env.NODE_OPTIONS, '--import', pathToFileURL(preload).href)
}

async function superviseChild([command = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<void> {
  // On Windows `dsh` is a batch file, which Node's own `spawn` neither finds nor quotes for.
  const { spawn } = await import('cross-spawn')
  const child = spawn(command, args, { env, stdio: 'inherit' })
  // A terminal sends Ctrl-C to the child as well, and DSH takes a second one as "quit now".
  for (const signal of FORWARDED)
    process.on(signal, () => (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal))
  child.on('error', error => {
    console.error(`stakeout: cannot start ${command}: ${error.message}`)
    process.exit(NOT_FOUND)
  })
  child.on('exit', (code, signal) => {
    if (!signal) process.exit(code)
    process.removeAllListeners(signal).kill(process.pid, signal)
  })
}

/** Becomes the command where Node can do that, which leaves no launcher in memory. Otherwise stays to supervise it. */
export async function launch(command: string[], env: NodeJS.ProcessEnv): Promise<void> {
  // A failed `execve` aborts Node, so `env` does the search of PATH and reports what it cannot run.
  if (process.platform !== 'win32' && process.execve && existsSync(ENV) && !/^-|=/.test(command[0] ?? ''))
    process.execve(ENV, ['env', ...command], env as Record<string, string>)
  await superviseChild(command, env)
}
