/** Splits a program's arguments into options and operands. */
import { normalName } from '../../evidence/secrets/catalogue.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { VALUED_OPTIONS } from './options.ts'

export interface Options {
  /** Each option with its values. `-rf` counts as `-r`, `-f` and `-rf`. */
  options: Map<string, string[]>
  operands: string[]
}

export interface Command extends Options {
  /** In lower case, with no folder and no `.exe`. */
  program: string
  args: string[]
  /** What arrives on standard input. */
  input: string
  /** The first operands as one short line, in which no operand has a space: prose never reads as a subcommand. */
  line: string
  /** It is started by a path inside the workspace. */
  ofProject?: boolean
  /** It works on what is made to be thrown away: the test environment, or a repository in the temporary folder. */
  throwaway?: boolean
  /** An argument, a variable or the machine that it runs on is named for production. */
  production?: boolean
}

const LINE_OPERANDS = 12
const LINE_OPERAND_LENGTH = 80
const valuedSets = new Map<string, Set<string>>()

/** `valued` lists the options that take a value. With `leading`, options end at the first operand. */
export function parseOptions(args: readonly string[], valued = '', leading = false): Options {
  const takesValue = getOrCreate(valuedSets, valued, () => new Set(valued.split(' ')))
  const options = new Map<string, string[]>()
  const operands: string[] = []
  const valuesOf = (name: string): string[] => getOrCreate(options, name, () => [])
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as string
    if (arg[0] !== '-' || arg === '-') {
      if (leading) return { options, operands: args.slice(at) }
      operands.push(arg)
    } else if (arg === '--') {
      options.set(arg, args.slice(at + 1))
      return { options, operands: operands.concat(valuesOf(arg)) }
    } else if (takesValue.has(arg)) {
      valuesOf(arg).push(args[++at] ?? '')
    } else if (arg[1] === '-') {
      const equals = arg.indexOf('=')
      if (equals < 0) valuesOf(arg)
      else valuesOf(arg.slice(0, equals)).push(arg.slice(equals + 1))
    } else {
      valuesOf(arg)
      for (let letter = 1; letter < arg.length; letter++) {
        const name = `-${arg[letter]}`
        const values = valuesOf(name)
        if (!takesValue.has(name)) continue
        values.push(arg.slice(letter + 1) || (args[++at] ?? ''))
        break
      }
    }
  }
  return { options, operands }
}

export const baseName = (path: string): string =>
  path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1)

/** It has an extension, and so is taken for one file rather than a folder. */
export const isNamedLikeFile = (path: string): boolean => /[^/]\.[a-z]\w{0,7}$/i.test(path)

/** A name in any style, as words in lower case. */
export const wordsOf = (name: string): string =>
  normalName(name.slice(0, 200)).toLowerCase().replaceAll('_', ' ').trim()

function programOf(name: string): string {
  return baseName(name)
    .toLowerCase()
    .replace(/\.(?:exe|cmd|bat)$/, '')
    .replace(/^(python|pip|php|ruby|perl)[\d.]+$|^(mkfs|newfs)[._].+/, '$1$2')
}

/** The options before git's subcommand, whose letters the subcommands reuse. */
export const gitOptions = (args: readonly string[]): Options =>
  parseOptions(args, '-C -c --git-dir --work-tree --namespace', true)

export function commandOf(argv: readonly string[], input: string): Command {
  const program = programOf(argv[0] ?? '')
  const args = argv.slice(1)
  const own = program === 'git' ? gitOptions(args).operands : args
  const isCompose = /^(?:docker|podman)$/.test(program) && args.includes('compose')
  const { options, operands } = parseOptions(own, VALUED_OPTIONS.get(isCompose ? 'docker-compose' : program))
  const line = operands
    .slice(0, LINE_OPERANDS)
    .map(operand => operand.slice(0, LINE_OPERAND_LENGTH).replace(/\s/g, '_'))
    .join(' ')
  return { program, args, input, options, operands, line }
}

export const has = ({ options }: Options, ...names: string[]): boolean => names.some(name => options.has(name))

/** Whether a long option is given, in full or cut short as git and GNU programs allow. */
export const hasLong = ({ options }: Options, name: string): boolean =>
  [...options.keys()].some(given => given.length > 2 && name.startsWith(given))

export const valuesOf = ({ options }: Options, ...names: string[]): string[] =>
  names.flatMap(name => options.get(name) ?? [])

/** A table whose keys each name several programs, with spaces between. */
export function byProgram<T>(...tables: Record<string, T>[]): Map<string, T> {
  const rows = tables.flatMap(table => Object.entries(table))
  return new Map(rows.flatMap(([names, value]) => names.split(' ').map((name): [string, T] => [name, value])))
}
