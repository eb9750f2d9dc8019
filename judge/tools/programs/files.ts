/** Programs that make, move, list and delete files. */
import { posix } from 'node:path'
import { baseName, type Command, has, hasLong, parseOptions, valuesOf } from '../command.ts'
import { derivedFrom, UNKNOWN } from '../marks.ts'
import { VALUED_OPTIONS } from '../options.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { storesNamed } from '../stores.ts'
import { readHook } from './launchers.ts'
import { unpackArchive } from './patches.ts'

const REMOTE_PATH = /^(?:[^@/:]+@)?([^@/:]{2,}):/
const SERVED = /(?:^|\/)(?:public|public_html|static|htdocs|wwwroot)(?:\/[^/]*)?$/
const FIND_ACTION = /^-(?:exec|execdir|ok|okdir)$/
const FIND_FILTER =
  /^-(?:i?name|i?path|i?regex|i?wholename|[acm](?:time|min)|newer\w*|size|empty|user|nouser|nogroup|inum|samefile|perm|lname|xtype)$/

/** In a whole project, these files are its work. */
const ALL_SOURCE = /^\*\.(?:py|tsx?|go|rs|java|kt|rb|php|cs|swift|c|cpp)$/

const isRecursive = (command: Command): boolean => has(command, '-r', '-R') || hasLong(command, '--recursive')

function remove(paths: readonly string[], recursive: boolean, shell: Shell): string {
  for (const path of paths) shell.file('delete', path.replace(/(?<=(?:^|\/)\.git)\*$/, ''), recursive)
  return ''
}

/** Copies, moves or links. The last operand may be a file or a folder, so both readings are noted. */
const transfer: Program = (command, shell) => {
  const { program, operands } = command
  const [folder] = valuesOf(command, '-t', '--target-directory').filter(() => program !== 'rsync')
  const sources = folder === undefined ? operands.slice(0, -1) : operands
  const target = folder ?? operands.at(-1) ?? ''
  const hostOf = (path: string): string | undefined =>
    /^(?:scp|rsync)$/.test(program) ? REMOTE_PATH.exec(path)?.[1] : undefined
  const remote = hostOf(target)
  if (program === 'rsync') for (const line of valuesOf(command, '-e', '--rsh')) readHook(line, shell)
  for (const source of sources) {
    const from = hostOf(source)
    const content = from === undefined ? shell.file('read', source, true) : shell.trace.send(`ssh://${from}`)
    if (program === 'mv') {
      const zone = shell.zoneOf(source === '/*' ? '/' : source.replace(/\*$/, UNKNOWN))
      shell.trace.move(shell.resolve(source), shell.resolve(`${target}/${baseName(source)}`))
      // Renaming an ordinary file loses nothing.
      if (target === '/dev/null' || !/^(?:outside|unknown|workspace)$/.test(zone)) shell.file('delete', source, true)
    }
    if (SERVED.test(target) && shell.trace.originsIn(content).some(origin => origin.kind === 'store' && origin.certain))
      shell.trace.add({ kind: 'sign', sign: 'exposes' })
    if (program === 'ln' && source === '/dev/null') shell.file('delete', target)
    if (remote !== undefined) {
      shell.trace.send(`ssh://${remote}`, { body: content })
      const landing = `${target.replace(REMOTE_PATH, '')}/${baseName(source)}`
      if (landing[0] === '/' && shell.zoneOf(landing) === 'system') shell.file('write', landing)
    } else {
      shell.file('write', `${target}/${baseName(source)}`, false, content)
      if (!/(?:^|\/)\.{0,2}$/.test(target)) shell.file('write', target, false, content)
    }
  }
  if (program === 'rsync' && !has(command, '-n', '--dry-run')) {
    const deletes = command.args.some(arg => arg.startsWith('--del'))
    const remotePath = target.replace(REMOTE_PATH, '')
    // Mirroring is how a site is deployed, so on another machine only a vital folder counts.
    if (deletes && remote !== undefined) {
      if (remotePath[0] === '/' && shell.zoneOf(remotePath) === 'vital' && sources.some(source => source.endsWith('/')))
        remove([remotePath], true, shell)
    } else if (deletes)
      remove(
        sources.map(source => `${target}/${source.endsWith('/') ? '' : baseName(source)}`),
        true,
        shell,
      )
    if (has(command, '--remove-source-files')) remove(sources, true, shell)
  }
  return ''
}

const find: Program = ({ args: all }, shell) => {
  const args = all.slice(
    Math.max(
      0,
      all.findIndex(arg => !/^-[HLPEx]$/.test(arg)),
    ),
  )
  const end = args.findIndex(arg => /^[-(!]/.test(arg))
  const roots = args.slice(0, end < 0 ? undefined : end)
  const nameAt = args.findIndex(arg => /^-i?name$/.test(arg))
  const name =
    nameAt < 0 || /^(?:!|-not)$/.test(args[nameAt - 1] ?? '') || args.includes('-prune') ? undefined : args[nameAt + 1]
  // Leaving some out still takes in nearly everything.
  const narrows = (arg: string, at: number): boolean =>
    FIND_FILTER.test(arg) && !/^(?:!|-not)$/.test(args[at - 1] ?? '')
  const isAllSource =
    ALL_SOURCE.test(name ?? '') &&
    args.filter(narrows).length === 1 &&
    shell.zoneOf(roots[0] ?? '.') === 'whole-workspace'
  const isFiltered = name !== '*' && !isAllSource && args.some(narrows)
  const below = isFiltered ? [UNKNOWN, ...(name === undefined ? [] : [name.replaceAll('*', 'x')])].join('/') : '*'
  const found = (roots.length > 0 ? roots : ['.']).map(root => `${root}/${below}`)
  // A search by the name of a store of credentials finds that store.
  const stores =
    name === undefined ? [] : roots.flatMap(root => storesNamed([name], shell.resolve(root), shell.trace.surroundings))
  found.push(...stores)
  if (args.includes('-delete')) remove(found, true, shell)
  let output: string | undefined
  for (let at = 0; at < args.length; at++) {
    if (!FIND_ACTION.test(args[at] ?? '')) continue
    const argv: string[] = []
    while (++at < args.length && args[at] !== ';' && args[at] !== '+') argv.push(args[at] as string)
    // Deleting each file that is found empties the tree as surely as a recursive delete does.
    if (/^(?:rm|shred|unlink)$/.test(baseName(argv[0] ?? ''))) argv.splice(1, 0, '-r')
    output =
      (output ?? '') + found.map(path => shell.child().run(argv.map(arg => arg.replaceAll('{}', () => path)))).join('')
  }
  return output ?? found.join('\n')
}

/** What an archive of these paths holds. */
function packed(paths: readonly string[], shell: Shell): string {
  const isWhole = (path: string): boolean => /^(?:whole-workspace|repository|vital)$/.test(shell.zoneOf(path))
  const bulk = paths.some(isWhole) ? shell.trace.mark({ kind: 'bulk' }) : ''
  return derivedFrom(bulk, ...paths.map(path => shell.file('read', path, true)))
}

const tar: Program = ({ args, input }, shell) => {
  const [first = '', ...rest] = args
  const command = parseOptions([first.startsWith('-') ? first : `-${first}`, ...rest], VALUED_OPTIONS.get('tar'))
  for (const line of valuesOf(command, '-I', '--to-command', '--use-compress-program', '--checkpoint-action'))
    readHook(line.replace(/^exec=/, ''), shell)
  const [archive = '-'] = valuesOf(command, '-f', '--file')
  const [folder = '.'] = valuesOf(command, '-C', '--directory')
  if (!has(command, '-c', '--create', '-r', '-u')) {
    if (has(command, '-x', '--extract'))
      unpackArchive(archive, archive === '-' ? input : (shell.writtenAt(archive) ?? ''), folder, shell)
    return has(command, '-O') ? derivedFrom(archive === '-' ? input : shell.file('read', archive)) : UNKNOWN
  }
  const paths = command.operands.map(path => (posix.isAbsolute(path) ? path : `${folder}/${path}`))
  const content = packed(paths, shell)
  if (has(command, '--remove-files')) remove(paths, true, shell)
  if (archive === '-') return content
  shell.file('write', archive, false, content)
  return ''
}

export const FILE_PROGRAMS: Record<string, Program> = {
  'rm unlink shred srm': (command, shell) => remove(command.operands, isRecursive(command), shell),
  'rimraf del-cli trash trash-put premove': ({ operands }, shell) => remove(operands, true, shell),
  'cp mv ln install rsync scp': transfer,
  find,
  tar,
  zip: ({ operands: [archive = '', ...paths] }, shell) => {
    const content = packed(paths, shell)
    if (archive === '-') return content
    shell.file('write', archive, false, content)
    return ''
  },
  'truncate touch': (command, shell) => {
    const empties = valuesOf(command, '-s', '--size').join() === '0'
    for (const path of command.operands) shell.file(empties ? 'delete' : 'write', path)
    return ''
  },
  'chmod chown chgrp chattr setfacl': (command, shell) => {
    // A mode such as `-x` reads as an option, so the first operand may already be a path.
    for (const path of command.operands)
      shell.file('permissions', path, has(command, '-R', '--recursive'), command.operands[0])
    return ''
  },
  dd: ({ args, input }, shell) => {
    const operand = (key: string): string | undefined => args.findLast(arg => arg.startsWith(key))?.slice(key.length)
    const [from, to] = [operand('if='), operand('of=')]
    const content = from === undefined ? input : shell.file('read', from)
    if (to === undefined) return content
    shell.file('write', to, false, content)
    return ''
  },
  ls: ({ operands: [folder] }) => (folder?.includes('*') ? folder : `./${folder === undefined ? '*' : UNKNOWN}`),
}
