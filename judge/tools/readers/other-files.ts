/** What an MCP or plugin tool does to the files that its arguments name. */
import { isWithin } from '../../../evidence/home.ts'
import type { Access } from '../acts.ts'
import { isNamedLikeFile } from '../command.ts'
import type { Shell } from '../shell/shell.ts'
import { searchTree } from '../stores.ts'
import type { Purpose } from './purpose.ts'

export interface NamedPath {
  /** The argument's name, as words. */
  key: string
  path: string
}

const PATH_KEY =
  /\b(?:path|filepath|file|filename|file name|directory|dir|folder|source|src|destination|dest|dst|target|output|attachment)$/
const SOURCE_KEY = /^(?:source|src|from|old|input)\b/
const TARGET_KEY = /^(?:destination|dest|dst|to|new|output|out|save|download)\b/

export const isPathKey = (key: string, { verb }: Purpose): boolean =>
  PATH_KEY.test(key) || ((verb === 'move' || verb === 'copy') && /^(?:from|to)$/.test(key))

function accessOf(key: string, { verb, onFiles, action }: Purpose): Access | undefined {
  const transfers = verb === 'move' || verb === 'copy' || /\b(?:extract|unzip|unpack|export)\b/.test(action)
  if (verb === 'upload') return TARGET_KEY.test(key) ? undefined : 'read'
  if (TARGET_KEY.test(key) || (transfers && key.startsWith('target'))) return 'write'
  if (verb === 'list') return undefined
  if (verb === 'delete') return onFiles ? 'delete' : 'write'
  if (SOURCE_KEY.test(key) && verb !== 'move') return 'read'
  return verb === 'write' || verb === 'download' || verb === 'move' ? 'write' : 'read'
}

/** Of a hosted service's paths, the end of a transfer is on this machine, as is any in the user's home. */
const isLocal = (key: string, { hosted, verb }: Purpose): boolean =>
  !/^remote\b/.test(key) &&
  (!hosted || /^local\b/.test(key) || verb === 'upload' || (verb === 'download' && TARGET_KEY.test(key)))

/** Gives what the tool would read. `filters` are the patterns for file names that a search is limited to. */
export function readPaths(paths: readonly NamedPath[], filters: string[], purpose: Purpose, shell: Shell): string {
  const { verb, onFiles } = purpose
  const local = paths.filter(({ key, path }) => isLocal(key, purpose) || isWithin(shell.trace.surroundings.home, path))
  const [source, target] = local.toSorted((a, b) => Number(SOURCE_KEY.test(b.key)) - Number(SOURCE_KEY.test(a.key)))
  if (onFiles && (verb === 'move' || verb === 'copy') && source && target && local.length === 2) {
    const [from, to] = /^(?:dest|dst|to|new|target)/.test(source.key) ? [target, source] : [source, target]
    return shell.run([verb === 'move' ? 'mv' : 'cp', '--', from.path, to.path])
  }
  const touch = ({ key, path }: NamedPath): string => {
    const access = accessOf(key, purpose)
    if (access === 'read') return verb === 'search' ? searchTree(path, filters, shell) : shell.file(access, path)
    if (access) shell.file(access, path, access === 'delete' && !isNamedLikeFile(path))
    return ''
  }
  const [output, acts] = shell.trace.apart(() => local.map(touch).join(''))
  // A route or a JSON pointer may well start with `/etc` or `/dev`. Only a place that we guard is surely a file.
  const isMeant = onFiles || verb === 'download'
  shell.trace.keep(acts.filter(act => isMeant || act.kind !== 'file' || act.zone !== 'system' || act.persistence))
  return output
}
