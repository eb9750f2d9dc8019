/** Describes a process that a plugin starts, whichever API starts it. */
import { resolve } from 'node:path'
import { parseEnv } from 'node:util'
import type { SpawnActivity } from '../evidence/activity.ts'
import { destinationOfUrl, reachOf } from '../evidence/destination.ts'
import { readText } from '../evidence/disk.ts'
import { withoutPreload } from '../evidence/node-options.ts'
import type { Actor } from './attribution.ts'
import { readNamedFiles } from './command-files.ts'
import { nameInAnyCase, programName, readCommandLine, type Variables } from './command-line.ts'
import { probe, type Refusal, report } from './observer.ts'
import { forgetPaths } from './folders.ts'
import { isOwnCode, pathOfScript } from './owners.ts'
import { absolute, pathText } from './paths.ts'
import { piecesOf } from './wire/outflow.ts'

export interface Command {
  op: string
  /** The program, then its arguments. */
  argv: string[]
  env: Variables
  cwd?: unknown
  input?: unknown
}

const folderOf = ({ cwd }: Command): string => absolute(pathText(cwd) || '.')

function describe(actor: Actor, command: Command): SpawnActivity {
  const { op, argv, env, input } = command
  const { file, args, script, expanded, program, words } = readCommandLine(argv, env)
  const vault = probe.observer.vault(true)
  const destinations = words.flatMap(word => destinationOfUrl(word.replace(/^--?[\w-]+=/, '')) ?? [])
  const isRemote = destinations.some(({ host }) => reachOf(host) !== 'loopback')
  const data = [
    [file, ...args, expanded ?? ''].join('\n'),
    ...piecesOf(false, input, 'utf8'),
    ...(isRemote ? readNamedFiles(actor, words, folderOf(command), env.HOME) : []),
  ]
  const sightings = data.flatMap(piece => vault.scan(piece))
  return { kind: 'process.spawn', op, target: script ?? file, program, destinations, sightings }
}

/** Node takes `NODE_OPTIONS` from an `--env-file` only while the environment has none, so ours must carry the file's. */
function optionsInEnvFiles(command: Command): string | undefined {
  const { argv } = command
  if (programName(argv[0] ?? '') !== 'node') return undefined
  const files = argv.flatMap((arg, at) => {
    const [flag, inline] = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(arg) ?? []
    return flag ? (inline ?? argv[at + 1] ?? []) : []
  })
  const texts = files.map(file => readText(resolve(folderOf(command), file)) ?? '')
  return texts.map(text => parseEnv(text).NODE_OPTIONS).findLast(Boolean)
}

/** A trial's detour is our code too, and has to stay. */
const isOwnPreload = (script: string): boolean => script.endsWith('preload.cjs') && isOwnCode(pathOfScript(script))

/** The child's environment, with the variables that make it watch itself if it is Node. */
function watchedEnvironment(actor: Actor, command: Command): Variables {
  const spelled = process.platform === 'win32' ? nameInAnyCase(command.env, 'NODE_OPTIONS') : 'NODE_OPTIONS'
  const { [spelled]: given, ...env } = command.env
  const options = withoutPreload(given, isOwnPreload) || optionsInEnvFiles(command)
  if (options) env.NODE_OPTIONS = options
  // Node's permission model would stop such a child from reading the preload, and so from starting.
  if (/--(?:experimental-)?permission(?![\w-])/.test([...command.argv, options].join(' '))) return env
  return Object.assign(env, probe.observer.childVariables(actor.owner, env))
}

/** Reports the start, and gives the environment to start it with. */
export function reportCommand(
  actor: Actor,
  command: Command,
): { activity: SpawnActivity; refusal?: Refusal; env: Variables } {
  const activity = describe(actor, command)
  // A child may move links where we cannot see.
  forgetPaths()
  const { refusal } = report(actor, activity)
  return { activity, refusal, env: watchedEnvironment(actor, command) }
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
