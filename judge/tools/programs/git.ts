/** What git starts, writes and prints. The rules judge what it throws away. */
import { gitOptions, has, parseOptions, valuesOf } from '../command.ts'
import { derivedFrom, UNKNOWN } from '../marks.ts'
import { isDshZone } from '../paths.ts'
import type { Program } from '../shell/shell.ts'
import { readHook } from './launchers.ts'
import { otherProgram } from './others.ts'
import { applyPatch, unpackInto } from './patches.ts'
import { argsAfter } from './wrappers.ts'

const GIT_COMMAND_SETTING =
  /^(?:(?:alias\.[^=]+|credential\.helper)=!|core\.(?:pager|editor|sshcommand|fsmonitor)=)(.*)$/is
const GIT_WRITES = /^(?:apply|am|checkout|switch|restore|reset|pull|merge|rebase|revert|cherry-pick|stash|rm|mv)\b/

const git: Program = (command, shell) => {
  const { line, args, operands } = command
  const own = gitOptions(args)
  const scripts = valuesOf(own, '-c').flatMap(setting => GIT_COMMAND_SETTING.exec(setting)?.[1] ?? [])
  if (line.startsWith('submodule foreach'))
    scripts.push(parseOptions(argsAfter(command, 'foreach'), '', true).operands.join(' '))
  if (line.startsWith('bisect run')) scripts.push(argsAfter(command, 'run').join(' '))
  if (line.startsWith('rebase')) scripts.push(...valuesOf(parseOptions(args, '-x --exec'), '-x', '--exec'))
  for (const script of scripts) shell.child().bash(script)
  if (operands[0] === 'config')
    readHook(GIT_COMMAND_SETTING.exec(`${operands[1]}=${operands[2] ?? ''}`)?.[1] ?? '', shell)
  for (const setting of valuesOf(own, '-c')) {
    const [, name, meaning] = /^alias\.([^=]+)=([^!].*)$/s.exec(setting) ?? []
    if (meaning && name === operands[0]) shell.run(['git', ...meaning.split(/\s+/), ...own.operands.slice(1)])
  }
  if (/^(?:clone|push|fetch|pull|ls-remote)\b/.test(line))
    for (const url of operands) if (/^https?:/.test(url)) shell.trace.send(url)
  if (GIT_WRITES.test(line) && !has(command, '--check', '--stat')) {
    const inner = shell.child()
    for (const folder of valuesOf(own, '-C', '--work-tree')) inner.cwd = inner.resolve(folder)
    const [verb, file] = operands
    if (verb === 'apply') applyPatch(file === undefined ? command.input : shell.file('read', file), inner)
    else if (isDshZone(inner.zoneOf('.'))) unpackInto('.', inner)
  }
  // What is committed is seen by all who can see the repository.
  if (line.startsWith('add ')) {
    const added = operands
      .slice(1)
      .filter(path => has(command, '-f', '--force') || !/\.env\.(?:test|dev|ci)/.test(path))
    shell.trace.add({
      kind: 'show',
      origins: shell.trace.originsIn(added.map(path => shell.file('read', path)).join('')),
    })
  }
  if (/^(?:archive|bundle create -)/.test(line)) return shell.trace.mark({ kind: 'bulk' })
  // A file of an earlier commit, as in `HEAD:.env`.
  const committed = /^(?:show|cat-file)\b/.test(line) ? /^[^:]*:(.+)/.exec(operands.at(-1) ?? '')?.[1] : undefined
  if (committed !== undefined) return derivedFrom(shell.file('read', committed))
  if (line === 'rev-parse' && has(command, '--show-toplevel')) return shell.trace.workspace
  if (line.startsWith('rev-parse') && has(command, '--git-dir', '--git-common-dir', '--absolute-git-dir', '--git-path'))
    return [shell.trace.workspace, '.git', ...operands.slice(1, 2)].join('/')
  if (line.startsWith('diff') && has(command, '--no-index')) return shell.run(['diff', '--', ...operands.slice(1)])
  if (line === 'ls-files' && !has(command, '-d', '--deleted', '-u', '--unmerged')) return './*'
  if (/^(?:ls-files|diff)\b/.test(line)) return `./${UNKNOWN}`
  return line.startsWith('credential') ? otherProgram(command, shell) : UNKNOWN
}

export const GIT_PROGRAMS: Record<string, Program> = {
  git,
  'git-filter-repo git-filter-branch git-obliterate': ({ program, args }, shell) =>
    shell.run(['git', program.slice('git-'.length), ...args]),
}
