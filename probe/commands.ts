/** Describes a process that a plugin starts, whichever API starts it. */
import { basename } from 'node:path'
import type { SpawnActivity } from '../evidence/activity.ts'
import { destinationOfUrl } from '../evidence/destination.ts'
import type { Actor } from './attribution.ts'
import { probe, type Refusal, report } from './observer.ts'
import { forgetPaths } from './folders.ts'
import { piecesOf } from './wire/outflow.ts'

export type Variables = Record<string, string | undefined>

export interface Command {
  op: string
  /** The program, then its arguments. */
  argv: string[]
  env: Variables
  input?: unknown
}

const SHELL = /^(?:(?:ba|da|z|k|fi|a)?sh|cmd|pwsh|powershell)$/i
const SCRIPT_FLAG = /^(?:-[a-z]*c|\/c|-command)$/i
/** DSH starts a command as its sandbox runner's arguments after `--`. */
const SANDBOX_RUNNER = /^(?:landlock-run|bwrap|sandbox-exec)$/
const SHELL_WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"';|&()<>])+/g

const programName = (path: string): string => basename(path).replace(/\.(?:exe|cmd|bat)$/i, '')

function wordsOf(script: string): string[] {
  return (script.match(SHELL_WORD) ?? []).map(word => word.replace(/["']/g, ''))
}

function describe({ op, argv, env, input }: Command): SpawnActivity {
  const [file = '', ...args] =
    SANDBOX_RUNNER.test(programName(argv[0] ?? '')) && argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : argv
  const flagAt = SHELL.test(programName(file)) ? args.findIndex(arg => SCRIPT_FLAG.test(arg)) : -1
  const script = flagAt < 0 ? undefined : args[flagAt + 1]
  // The shell will put variables' values into the arguments.
  const expanded = script?.replace(/'[^']*'|\$\{?(\w+)\}?/g, (text, name?: string) =>
    name === undefined ? text : (env[name] ?? text),
  )
  const words = expanded === undefined ? args : [...wordsOf(expanded), ...args.slice(flagAt + 2)]
  const isOneCommand = script !== undefined && !/[;|&`\n<>(=]/.test(script.replace(/'[^']*'|"[^"$`]*"|\s-[\w-]+=/g, ''))
  const vault = probe.observer.vault(true)
  return {
    kind: 'process.spawn',
    op,
    target: script ?? file,
    program: programName(isOneCommand ? (words[0] ?? file) : file),
    destinations: words.flatMap(word => destinationOfUrl(word.replace(/^--?[\w-]+=/, '')) ?? []),
    sightings: [[file, ...args, expanded ?? ''].join('\n'), ...piecesOf(false, input, 'utf8')].flatMap(piece =>
      vault.scan(piece),
    ),
  }
}

/** Reports the start, and gives the variables to add so that a Node child watches itself. */
export function reportCommand(
  actor: Actor,
  command: Command,
): { activity: SpawnActivity; refusal?: Refusal; added: Record<string, string> } {
  const activity = describe(command)
  // A child may move links where we cannot see.
  forgetPaths()
  // Node's permission model would stop such a child from reading the preload, and so from starting.
  const isConfined = /--(?:experimental-)?permission(?![\w-])/.test(
    [...command.argv, command.env.NODE_OPTIONS].join(' '),
  )
  const { refusal } = report(actor, activity)
  return { activity, refusal, added: isConfined ? {} : probe.observer.childVariables(actor.owner, command.env) }
}

/** Node takes inherited variables too. */
export function variablesOf(env: unknown): Variables {
  const variables: Variables = {}
  const source = (env || process.env) as Variables
  for (const name in source) variables[name] = source[name]
  return variables
}

/** Splits `NAME=value`. */
export function variableEntry(pair: string): [string, string] {
  const at = pair.indexOf('=', 1)
  return [pair.slice(0, at), pair.slice(at + 1)]
}
