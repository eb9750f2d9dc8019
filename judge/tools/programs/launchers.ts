/** What holds for a program that has no description of its own: how it names a deed, or another command to start. */
import { type Command, has, parseOptions, valuesOf, wordsOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'

/** Their operands are names of the project's own, or of packages and pages. */
const TAKES_NAMES =
  /^(?:make|just|task|cargo|go|pytest|jest|vitest|man|tldr|help|type|mkdir|apt(?:-get)?|brew|pip|gem|dnf|yum|apk|zig|swift|turbo|nx|mvnw?|gradlew?|kubectl|oc)$/
const SUBCOMMAND = /^[a-z][a-z\d:-]{0,40}$/i
const TAKES_QUERY = /^(?:-[qec]|--(?:query|execute|sql|eval|command)|runner)$/
const MAX_SUBCOMMANDS = 4
const COMMAND_OPTION = /^(?:-c|--run|--command|--cmd|--exec|--shell-command)$/

/** Notes the subcommands, as in `wp db reset`, the name of a cmdlet that manages a service, and any query. */
export function noteDeed({ program, operands, args }: Command, shell: Shell): void {
  if (TAKES_NAMES.test(program)) return
  args.forEach((text, at) => {
    if (TAKES_QUERY.test(args[at - 1] ?? '')) shell.trace.add({ kind: 'query', text })
  })
  const words = operands
    .slice(0, MAX_SUBCOMMANDS)
    .filter(operand => SUBCOMMAND.test(operand))
    .map(wordsOf)
  if (words.length === 0 && !program.startsWith('remove-')) return
  // A verb and its noun may be two operands, and are followed by a name.
  const pairs = words.slice(1).map((word, at) => `${words[at]} ${word}`)
  shell.trace.add({ kind: 'tool', words: program, action: [...words, ...pairs].join(',') })
}

/** Reads what may be a command. That it makes no sense as one is no cause to ask. */
function perhapsRun(shell: Shell, run: (inner: Shell) => string): string {
  const [output, acts] = shell.trace.apart(() => run(shell.child()))
  shell.trace.keep(acts.filter(({ kind }) => kind !== 'doubt'))
  return output
}

/** As in `vault-tool exec prod -- COMMAND` or `some-shell --run 'COMMAND'`. */
export function launched(command: Command, shell: Shell): string {
  const { program, args, line, input } = command
  if (TAKES_NAMES.test(program) || program === 'dotnet') return ''
  if (has(command, '--') && /\b(?:exec|run|shell|ssh|enter)\b/.test(line))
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
    if (/(?:shell|command|raw)$/.test(module)) return shell.child().bash(valuesOf(own, '-a', '--args').join('\n'))
  },
  'java dpkg rpm installer gdebi': (command, shell) => {
    if (command.program !== 'dpkg' || has(command, '-i', '--install'))
      for (const path of command.operands.slice(0, 1))
        shell.trace.executes(shell.trace.writtenAt(shell.resolve(path)) ?? '')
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
