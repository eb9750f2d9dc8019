/**
 * Reading the stack costs more than a `stat`. So once it has named one plugin for `STREAK` sync file calls in a row
 * within a tick, it is read at gaps that grow with the streak. With no scope to go by, a new path still reads it, unless the
 * plugin is sweeping that path's folder.
 */
import { sep } from 'node:path'
import type { Owner } from './owners.ts'

export const STREAK = 32
const MAX_GAP = 1024
const SWEEP = 64

let owner: Owner | undefined
let length = 0
/** The length at which the stack is read again. */
let due = 0
let folder = ''
let newPaths = 0

function endStreak(): void {
  owner = undefined
  length = newPaths = 0
}

/** Notes whom the stack named for a call on `path`. */
export function extendStreak(named: Owner | undefined, path: unknown): void {
  if (named !== owner) length = newPaths = 0
  owner = named
  if (!named || ++length < STREAK) return
  if (length === STREAK) queueMicrotask(endStreak)
  due = length + Math.min(4 * length, MAX_GAP)
  folder = typeof path === 'string' ? path.slice(0, path.lastIndexOf(sep) + 1) : ''
}

/** The plugin that this call can be taken to come from, unless the stack is due to be read. */
export function streakOwner(): Owner | undefined {
  if (length < STREAK || length >= due) return undefined
  length++
  return owner
}

export const isInStreakFolder = (path: string): boolean => path.startsWith(folder)

export function noteNewPath(): void {
  newPaths++
}

export const isSweeping = (path: string): boolean => newPaths >= SWEEP && isInStreakFolder(path)
