/** What holds for a program that has no description of its own: how it names another command to start. */
import { type Command, has, parseOptions, valuesOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { noteDeed, TAKES_NAMES } from './subcommands.ts'

const COMMAND_OPTION = /^(?:-[cC]|--run|--command|--cmd|--exec|--shell-command)$/

/** Reads what may be a command. That it makes no sense as one is no cause to ask. */
function perhapsRun(shell: Shell, run: (inner: Shell) => string): string {
  const [output, acts] = shell.trace.apart(() => run(shell.child()))
  shell.trace.keep(acts.filter(({ kind }) => kind !== 'doubt'))
  return output
}

/** A command line that a setting or an option holds, for another program to run. */
export const readHook = (line: string, shell: Shell): void => void perhapsRun(shell, inner => inner.bash(line))

/** As in `vault-tool exec prod -- COMMAND` or `some-shell --run 'COMMAND'`. */
export function launched(command: Command, shell: Shell): string {
  const { program, args, line, input } = command
  if (TAKES_NAMES.test(program) || program === 'dotnet') return ''
  if (valuesOf(command, '--').length > (/\b(?:exec|run|shell|ssh|enter)\b/.test(line) ? 0 : 1))
    return perhapsRun(shell, inner => inner.run(valuesOf(command, '--'), input))
  const at = args.findIndex(arg => COMMAND_OPTION.test(arg))
  if (at >= 0 && program === 'nix') return perhapsRun(shell, inner => inner.run(args.slice(at + 1), input))
  const script = at < 0 ? '' : (args[at + 1] ?? '')
  return script.includes(' ') ? perhapsRun(shell, inner => inner.bash(script, input)) : ''
}

export const LAUNCHERS: Record<string, Program> = {
  'fd fdfind': ({ args }, shell) => {
    const at = args.findIndex(arg => /^(?:-[xX]|--exec(?:-batch)?)$/.test(arg))
    const own = parseOptions(at < 0 ? args : args.slice(0, at), '-e -t -E -d --extension --type --exclude --max-depth')
    const [pattern = '.', root = '.'] = own.operands
    const found = `${root}/${pattern === '.' && !has(own, '-e', '--extension') ? '*' : UNKNOWN}`
    if (at < 0) return found
    const argv = args.slice(at + 1).map(arg => arg.replaceAll('{}', () => found))
    return shell.child().run(argv.some(arg => arg.includes(found)) ? argv : [...argv, found])
  },
  ansible: ({ args }, shell) => {
    const own = parseOptions(args, '-m -a -i --args --module-name')
    const [module = 'command'] = valuesOf(own, '-m', '--module-name')
    const given = valuesOf(own, '-a', '--args').join(' ')
    if (/(?:^|\.)file$/.test(module) && given.includes('state=absent'))
      shell.file('delete', /\b(?:path|dest)=(\S+)/.exec(given)?.[1] ?? '', true)
    if (/(?:shell|command|raw)$/.test(module)) return shell.child().bash(given)
  },
  'java dpkg rpm installer gdebi': (command, shell) => {
    if (command.program === 'java') noteDeed(command, shell)
    if (command.program !== 'dpkg' || has(command, '-i', '--install'))
      for (const path of command.operands.slice(0, 1)) shell.trace.executes(shell.writtenAt(path) ?? '')
  },
  'apt apt-get dnf yum zypper': ({ operands: [verb = '', ...names] }, shell) => {
    if (verb.endsWith('install'))
      for (const name of names) if (/\.(?:deb|rpm)$/.test(name)) shell.trace.executes(shell.writtenAt(name) ?? '')
  },
  'gdb lldb': ({ args }, shell) => {
    for (const arg of args)
      readHook(/(?:^|=)(?:shell |!)(.+)|^[^"]*\bsystem\("(.+)"\)/s.exec(arg)?.slice(1).join('') ?? '', shell)
  },
  'nvim ex': (command, shell) => void escapesOf(command, shell),
}

/** An editor's `:!` commands. */
export function escapesOf({ args }: Command, shell: Shell): void {
  for (const arg of args) {
    const line = /^\+?:?(?:silent )?!(.+)/s.exec(arg)?.[1]
    if (line !== undefined) shell.child().bash(line)
  }
}
