/** Programs that run code given in an argument, on their input or in a file. */
import { baseName, type Command, has, parseOptions, valuesOf } from '../command.ts'
import { isKnown, replaceMarks, STORED, UNKNOWN, unmarked } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { readJavaScript, readOneLiner } from './javascript.ts'
import { readScript } from './scripts.ts'
import { serveFolder } from './servers.ts'
import { noteTask } from './subcommands.ts'

const STANDARD_INPUT = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/

type Reader = (code: string, shell: Shell) => string | void

/** The code that the call itself put in a file or on the input. Other files are the project's, and are not read. */
function codeAt(path: string | undefined, input: string, shell: Shell): string {
  if (path === undefined || STANDARD_INPUT.test(path)) return input
  if (/^https?:/.test(path)) return shell.trace.send(path)
  return shell.writtenAt(path) ?? STORED
}

function readCode(code: string, shell: Shell, read: Reader): string | void {
  if (code === '' || code === STORED || shell.trace.executes(code)) return UNKNOWN
  return replaceMarks(code, '').trim() === '' ? shell.trace.doubt('computed') : read(code, shell)
}

/** Starts a file by its path. */
export function runFile(path: string, args: readonly string[], shell: Shell): void {
  const code = shell.writtenAt(path)
  if (code === undefined || shell.trace.executes(code) || !isKnown(code.slice(0, 1))) return
  const interpreter = /^#!.*?(python|perl|ruby|node)/.exec(code)?.[1]
  shell.run([interpreter ?? 'sh', path, ...args])
}

/** `inline` lists the options whose value is code, and `valued` the others that take a value. */
const interpreter =
  (read: Reader, inline: string, valued = ''): Program =>
  (command, shell) => {
    const { args, input, program } = command
    // What follows a module's name is the module's own.
    const module = program === 'python' ? args.findIndex(arg => !/^-[uBIsSEO]+$/.test(arg)) : -1
    if (args[module] === '-m') return shell.run(args.slice(module + 1), input)
    const own = parseOptions(args, `${inline} ${valued}`.trim(), true)
    const codes = valuesOf(own, ...inline.split(' '))
    const [file, ...rest] = own.operands
    if (program === 'php' && has(own, '-S'))
      serveFolder(valuesOf(own, '-t')[0] ?? '.', valuesOf(own, '-S').join(), shell)
    if (has(own, '-i') && /^(?:perl|ruby)$/.test(program))
      for (const path of own.operands) shell.file('write', path, false, codes.join())
    if (read === readOneLiner && has(own, '-p', '--print', '-pe'))
      return readCode(codes.join('\n'), shell, code => readOneLiner(code, shell, 'value'))
    if (codes.length > 0) return readCode(codes.join('\n'), shell, read)
    if (program === 'python' && has(own, '-m')) return shell.run([...valuesOf(own, '-m'), ...own.operands], input)
    if (file !== undefined && /(?:^|\/)(?:manage\.py|artisan|bin\/console)$/.test(file))
      return shell.run([baseName(file), ...rest])
    if (file !== undefined) noteTask(file, command, shell)
    if (file?.includes('dsh-stakeout/dist/cli')) return shell.run(['stakeout', ...rest])
    return readCode(codeAt(file, input, shell), shell, read)
  }

const posixShell: Program = (command, shell) => {
  const { args, input } = command
  const own = parseOptions(
    args.map(arg => arg.replace(/^\+(?=[a-zO]+$)/, '-')),
    '-o -O --rcfile --init-file',
    true,
  )
  const child = shell.child()
  const [first, ...rest] = own.operands
  if (has(own, '-n')) return ''
  if (has(own, '-c')) return Object.assign(child, { positional: rest }).bash(first ?? '', input)
  if (has(own, '-i') && first === undefined) return child.bash(input) + shell.trace.mark({ kind: 'terminal' })
  const file = has(own, '-s') ? undefined : first
  if (file !== undefined) noteTask(file, command, shell)
  const code = codeAt(file, input, shell)
  child.positional = file === undefined ? ['sh', ...own.operands] : own.operands
  return shell.trace.executes(code) ? UNKNOWN : child.bash(code, code === input ? '' : input)
}

function powershell({ args, input }: Command, shell: Shell): string | void {
  const read: Reader = code => shell.child().powershell(code)
  for (let at = 0; at < args.length; at++) {
    const arg = (args[at] as string).toLowerCase()
    const names = (full: string): boolean => arg.length > 1 && full.startsWith(arg.replace(/^(?:--|\/)/, '-'))
    const next = args[at + 1] ?? ''
    if (names('-command')) return readCode(next === '-' ? input : args.slice(at + 1).join(' '), shell, read)
    if (names('-file')) return readCode(codeAt(next, input, shell), shell, read)
    if (names('-encodedcommand') || arg === '-ec')
      return readCode(isKnown(next) ? unmarked(Buffer.from(next, 'base64').toString('utf16le')) : next, shell, read)
    if (['-executionpolicy', '-ep', '-windowstyle', '-workingdirectory', '-outputformat'].some(names)) at++
    else if (arg[0] !== '-')
      return readCode(arg.endsWith('.ps1') ? codeAt(args[at], input, shell) : args.slice(at).join(' '), shell, read)
  }
  return readCode(input, shell, read)
}

export const INTERPRETERS: Record<string, Program> = {
  'sh bash zsh dash ksh ash fish csh tcsh': posixShell,
  'source .': ({ operands: [file = ''], input }, shell) => {
    const code = codeAt(file, input, shell)
    // Settings that a program has just printed.
    if (code === UNKNOWN && /\benv$/.test(file)) return ''
    return shell.trace.executes(code) ? UNKNOWN : shell.bash(code)
  },
  'pwsh powershell': powershell,
  cmd: ({ args }, shell) => {
    const line = args.slice(args.findIndex(arg => /^\/+[ck]$/i.test(arg)) + 1).join(' ')
    return shell.child().powershell(
      line
        .replace(/%(\w+)%/g, '$$env:$1')
        .replace(/(?<![&>])&(?!&)/g, ';')
        .replaceAll('^', ''),
    )
  },
  'node nodejs tsx ts-node': interpreter(
    readOneLiner,
    '-e --eval -p --print -pe',
    '-r --require --import --loader --env-file --input-type',
  ),
  deno: ({ operands: [verb, target = ''], input }, shell) => {
    if (verb === 'eval') return readCode(target, shell, readJavaScript)
    if (verb === 'run') return readCode(codeAt(target, input, shell), shell, readJavaScript)
  },
  'python py pypy': interpreter(readScript, '-c', '-m -W -X'),
  'perl ruby lua luajit osascript rscript r julia elixir groovy': interpreter(readScript, '-e -E', '-I -M -r'),
  php: interpreter(readScript, '-r', '-d -S -t'),
}
