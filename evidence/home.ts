import { homedir } from 'node:os'
import { join, resolve, sep } from 'node:path'
import { ROW_ID } from './words.ts'

export function expandHome(path: string, home: string = homedir()): string {
  return path === '~' || /^~[/\\]/.test(path) ? join(home, path.slice(1)) : path
}

/** DSH's home, found the way DSH finds it. */
export function dshHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(expandHome(env.DSH_HOME?.trim() ? env.DSH_HOME : '~/.dsh'))
}

export function stateDir(home: string = dshHome()): string {
  return join(home, ROW_ID)
}

const isSlash = (character: string | undefined): boolean => character === sep || character === '/'

/** Whether `path` is `root` or lies below it. Both are absolute and normalised, with the system's slash or `/`. */
export function isWithin(root: string, path: string): boolean {
  return path.startsWith(root) && (path.length === root.length || isSlash(path[root.length]) || isSlash(root.at(-1)))
}
