/** The commands that change the shell itself, or print a constant. */
import { posix } from 'node:path'
import { baseName, has, valuesOf } from '../command.ts'
import { derivedFrom, isKnown, UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\' }
export const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s

function unescaped(text: string): string {
  return text.replace(
    /\\(?:(?:x|u00)([\da-f]{1,2})|0?([0-7]{1,3})|([ntr\\]))/gi,
    (whole, hex?: string, octal?: string, letter = '') =>
      hex || octal
        ? String.fromCharCode(hex ? parseInt(hex, 16) : parseInt(octal ?? '', 8))
        : (ESCAPES[letter] ?? whole),
  )
}

function formatted([format = '', ...values]: string[], shell: Shell): string {
  let [output, used] = ['', 0]
  do {
    const before = used
    shell.trace.spend(format.length)
    output += unescaped(format).replace(/%[-\d.]{0,9}([a-z])/g, (_, letter) => {
      const value = values[used++] ?? ''
      return letter === 'b' ? unescaped(value) : value
    })
    if (used === before) break
  } while (used < values.length)
  return output
}

export const BUILTINS: Record<string, Program> = {
  'true false : test [ exit return sleep wait unset shopt umask break continue': () => '',
  'cd pushd chdir': ({ operands: [to] }, shell) => {
    const next = to === '-' ? shell.lookUp('OLDPWD') : shell.resolve(to ?? shell.trace.surroundings.home)
    shell.variables.set('OLDPWD', shell.cwd)
    shell.cwd = next ?? UNKNOWN
    return ''
  },
  popd: (_, shell) => shell.run(['cd', '-']),
  pwd: (_, shell) => `${shell.cwd}\n`,
  echo: ({ args }) => {
    const start = args.findIndex(arg => !/^-[neE]+$/.test(arg))
    return `${unescaped(start < 0 ? '' : args.slice(start).join(' '))}\n`
  },
  printf: ({ args }, shell) => {
    if (args[0] !== '-v') return formatted(args.slice(args[0] === '--' ? 1 : 0), shell)
    shell.assign(args[1] ?? '', formatted(args.slice(2), shell))
    return ''
  },
  'export declare local typeset readonly': ({ operands, program, args }, shell) => {
    for (const [, name, value] of operands.map(operand => ASSIGNMENT.exec(operand) ?? []))
      if (name) shell.assign(name, value ?? '')
    return program !== 'local' && args.join() === '-p' ? shell.run(['printenv']) : ''
  },
  set: (command, shell) => {
    if (has(command, '--')) shell.positional = ['sh', ...valuesOf(command, '--')]
    return command.args.length === 0 ? shell.run(['printenv']) : ''
  },
  shift: (_, shell) => {
    shell.positional &&= shell.positional.toSpliced(1, 1)
    return ''
  },
  'read mapfile readarray': ({ operands, input }, shell) => {
    const line = input.trim()
    for (const name of operands) shell.assign(name, line && !/\s/.test(line) ? line : derivedFrom(input))
    return ''
  },
  printenv: ({ operands }, shell) =>
    operands.length > 0
      ? operands.map(name => shell.lookUp(name) ?? UNKNOWN).join('\n')
      : shell.trace.mark({ kind: 'environment' }),
  eval: ({ args, input }, shell) => shell.bash(args.join(' '), input),
  trap: ({ operands: [action = ''] }, shell) => shell.child().bash(action),
  alias: ({ operands }, shell) => {
    for (const [, name, text = ''] of operands.map(operand => /^([^=]+)=(.*)$/s.exec(operand) ?? [])) {
      if (!name) continue
      const call = (args: string[], input: string, caller: Shell): string => {
        caller.functions.delete(name)
        const output = Object.assign(caller.child(), { positional: [name, ...args] }).bash(`${text} "$@"`, input)
        caller.functions.set(name, { call })
        return output
      }
      shell.functions.set(name, { call })
    }
    return ''
  },
  which: ({ operands: [name = UNKNOWN] }) => `/usr/bin/${name}\n`,
  dirname: ({ operands: [path = ''] }) => (isKnown(path.slice(0, 1)) ? posix.dirname(path) : derivedFrom(path)),
  basename: ({ operands: [path = ''] }) => baseName(path),
  'realpath readlink': ({ operands: [path = ''] }, shell) => shell.resolve(path),
  mktemp: ({ operands: [template] }, { trace }) =>
    template?.includes('/') ? template : `${trace.surroundings.temp}/tmp.${trace.acts.length}`,
  whoami: (_, shell) => baseName(shell.trace.surroundings.home),
  'date seq uname nproc hostname id': () => `0${UNKNOWN}`,
}
