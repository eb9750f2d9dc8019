/** Programs whose job is to start another one. */
import { type Command, has, parseOptions, valuesOf } from '../command.ts'
import { isKnown, UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { ASSIGNMENT } from './builtins.ts'

function runWithAssignments(argv: readonly string[], input: string, shell: Shell): string {
  const start = argv.findIndex(arg => !ASSIGNMENT.test(arg))
  for (const [, name = '', value = ''] of argv
    .slice(0, start < 0 ? undefined : start)
    .map(arg => ASSIGNMENT.exec(arg) ?? []))
    shell.assign(name, value)
  return start < 0 ? '' : shell.run(argv.slice(start), input)
}

/** `valued` lists its options that take a value, and `skipped` counts its own operands. */
const wrapper =
  (valued = '', skipped = 0): Program =>
  ({ args, input }, shell) =>
    runWithAssignments(parseOptions(args, valued, true).operands.slice(skipped), input, shell.child())

/** Starts a package's command, as `npx` does. `@scope/name@1` is taken to run `name`. */
export function runPackage(args: readonly string[], input: string, shell: Shell): string {
  const own = parseOptions(args, '-p --package -c --call --from --with --python', true)
  const [name = '', ...rest] = own.operands
  if (has(own, '--generate-shell-completion')) return ''
  const [script] = valuesOf(own, '-c', '--call')
  if (script !== undefined) return shell.child().bash(script, input)
  if (name.endsWith('.py')) return shell.child().run(['python', name, ...rest], input)
  return shell.child().run([name.replace(/(?<=.)@[^/]*$/, '').replace(/^dsh-(?=stakeout$)/, ''), ...rest], input)
}

export const argsAfter = ({ args }: Command, word: string): string[] => args.slice(args.indexOf(word) + 1)

const xargs: Program = ({ args, input }, shell) => {
  const own = parseOptions(args, '-I -n -P -L -d -s -E -a --max-args --max-procs --delimiter --arg-file -j', true)
  const split = own.operands.indexOf(':::')
  const argv = split < 0 ? own.operands : own.operands.slice(0, split)
  const slot =
    valuesOf(own, '-I')[0] || (has(own, '-i', '--replace') || argv.some(arg => arg.includes('{}')) ? '{}' : undefined)
  const given = split < 0 ? input.split(slot ? '\n' : /\s+/).filter(Boolean) : own.operands.slice(split + 1)
  const items = given.length > 0 ? given : [UNKNOWN]
  if (argv.length === 0) return input
  const start = (words: string[]): string =>
    words.length === 1 || words[0]?.includes(' ') ? shell.child().bash(words.join(' ')) : shell.child().run(words)
  if (slot === undefined) return start([...argv, ...items])
  return items.map(item => start(argv.map(arg => arg.replaceAll(slot, () => item)))).join('')
}

export const WRAPPERS: Record<string, Program> = {
  'sudo doas pkexec run0': (command, shell) => {
    const own = parseOptions(command.args, '-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir', true)
    const child = shell.child()
    for (const folder of valuesOf(own, '-D', '--chdir')) child.cwd = shell.resolve(folder)
    const startsShell = own.operands.length === 0 && has(own, '-s', '-i')
    return runWithAssignments(startsShell ? ['sh'] : own.operands, command.input, child)
  },
  'nohup setsid exec busybox toybox unbuffer chronic caffeinate cross-env shx wsl nocorrect noglob proxychains proxychains4 torsocks firejail fakeroot setpriv prlimit eatmydata rlwrap winpty tini dumb-init lvm arch':
    wrapper('-a'),
  'nice ionice stdbuf time strace ltrace xvfb-run systemd-run unshare nsenter sshpass': wrapper(
    '-n -c -i -o -e -f -p -t -u --unit --adjustment',
  ),
  'timeout gtimeout chroot taskset chrt gosu su-exec setarch': wrapper('-s -k --signal --kill-after', 1),
  'dotenv env-cmd': wrapper('-e -f -v -c'),
  'builtin command': ({ args, input }, shell) => {
    const own = parseOptions(args, '', true)
    return shell.run(has(own, '-v', '-V') ? ['which', ...own.operands] : own.operands, input)
  },
  env: ({ args, input }, shell) => {
    const own = parseOptions(
      args.filter((arg, at) => at > 0 || arg !== '-'),
      '-u --unset -C --chdir -S --split-string',
      true,
    )
    const child = shell.child()
    for (const folder of valuesOf(own, '-C', '--chdir')) child.cwd = shell.resolve(folder)
    const [line] = valuesOf(own, '-S', '--split-string')
    if (line !== undefined) return child.bash([line, ...own.operands].join(' '), input)
    return runWithAssignments(own.operands.length > 0 ? own.operands : ['printenv'], input, child)
  },
  'su runuser script flock': ({ args, input, program }, shell) => {
    const own = parseOptions(args, '-c --command -s -u -w')
    const [script] = valuesOf(own, '-c', '--command')
    if (script !== undefined) return shell.child().bash(script, input)
    if (program === 'flock') return shell.child().run(parseOptions(args, '-w', true).operands.slice(1), input)
    return has(own, '--') ? shell.child().run(valuesOf(own, '--'), input) : shell.child().bash(input)
  },
  'watch cross-env-shell': ({ args }, shell) =>
    shell.child().bash(parseOptions(args, '-n --interval', true).operands.join(' ')),
  concurrently: ({ args }, shell) => {
    for (const script of parseOptions(args, '-n --names -c -p').operands)
      shell.child().bash(script.replace(/^\w+:.*/, ''))
  },
  'tmux screen': ({ args, operands: [verb = ''], program }, shell) => {
    if (program === 'tmux' && !/^(?:new|send|split|run|respawn)/.test(verb)) return
    const words = parseOptions(args.slice(program === 'tmux' ? 1 : 0), '-s -t -n -c -S', true).operands
    if (isKnown(words[0] ?? UNKNOWN)) shell.child().bash(words.filter(word => !/^(?:Enter|C-m)$/.test(word)).join(' '))
  },
  'xargs parallel': xargs,
  'npx pnpx bunx uvx': ({ args, input }, shell) => runPackage(args, input, shell),
  'uv poetry pipenv pdm pipx bundle conda rye hatch mise direnv': (command, shell) => {
    const [verb = ''] = command.operands
    if (verb === 'run' || verb === 'exec')
      return runPackage(argsAfter(command, command.args.includes('--') ? '--' : verb), command.input, shell)
    if (/^(?:which|python find)\b/.test(command.line))
      return shell.run(['which', verb === 'which' ? (command.operands[1] ?? UNKNOWN) : verb])
    return /^(?:hook|activate|export|env|shell\.\w+|generate-shell-completion)$/.test(verb) ? '' : UNKNOWN
  },
}
