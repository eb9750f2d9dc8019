import childProcess, { type ChildProcess } from 'node:child_process'
import { attempt } from '../../evidence/disk.ts'
import { isRecord } from '../../evidence/values.ts'
import { actorAt, inScope } from '../attribution.ts'
import { reportCommand, variableEntry, variablesOf } from '../commands.ts'
import { type Callable, type Inspect, type Plan, requireHook, throwing, wrap } from '../hook.ts'
import type { Refusal } from '../observer.ts'
import { outlets } from '../wire/connection.ts'
import { Outflow } from '../wire/outflow.ts'

const DEFAULT_SHELL = process.platform === 'win32' ? 'cmd' : 'sh'

/** Has the start fail as it does for a missing program, with all of Node's streams and events, and our error in its place. */
function refuseSpawn(child: ChildProcess, options: Record<string, unknown>, refusal: Refusal): Plan {
  const spawnfile = options.file
  options.file = ''
  const emit = child.emit.bind(child) as Callable
  const value = (name: unknown, ...args: unknown[]): unknown =>
    name === 'error' ? emit(name, refusal) : emit(name, ...args)
  Object.defineProperty(child, 'emit', { value, configurable: true, writable: true })
  return proceed => {
    const result = proceed()
    Object.assign(child, { spawnfile })
    return result
  }
}

/** Messages are a child's input too. Node makes `send` anew for each child. */
function searchMessages(child: ChildProcess, outflow: Outflow): void {
  const send = wrap(child.send as Callable, 'child_process.send', args => {
    const refusal = outflow.inspect([attempt(() => JSON.stringify(args[0])) ?? ''])
    if (!refusal) return undefined
    const callback = args.findLast(arg => typeof arg === 'function') ?? ((error: Error) => child.emit('error', error))
    return () => (process.nextTick(callback as Callable, refusal), false)
  })
  Object.assign(child, { send })
}

/** `spawn`, `exec`, `execFile`, `fork` and their promisified forms all end here, with their arguments checked. */
const inspectSpawn: Inspect<ChildProcess> = ([options], child, trap) => {
  const actor = actorAt(trap)
  if (!actor || !isRecord(options) || typeof options.file !== 'string') return undefined
  const given = Array.isArray(options.envPairs)
    ? Object.fromEntries((options.envPairs as string[]).map(variableEntry))
    : variablesOf(undefined)
  const args = Array.isArray(options.args) ? options.args.slice(1).map(String) : []
  const command = { op: 'spawn', argv: [options.file, ...args], env: given, cwd: options.cwd }
  const { activity, refusal, env } = reportCommand(actor, command)
  if (refusal) return refuseSpawn(child, options, refusal)
  options.envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  return proceed => {
    const result = inScope(actor, proceed)
    if (child.stdin) outlets.set(child.stdin, new Outflow(actor, activity))
    if (child.connected) searchMessages(child, new Outflow(actor, activity))
    return result
  }
}

function syncInspector(op: 'spawnSync' | 'execFileSync' | 'execSync'): Inspect {
  return (args, _self, trap) => {
    const [file, second] = args
    const optionsAt = op !== 'execSync' && (Array.isArray(second) || (second == null && args.length > 2)) ? 2 : 1
    const options = args[optionsAt] ?? {}
    // Node rejects anything else by itself.
    const actor = typeof file === 'string' && isRecord(options) ? actorAt(trap) : undefined
    if (!actor || !isRecord(options)) return undefined
    const words = [String(file), ...(Array.isArray(second) ? second.map(String) : [])]
    const { shell = op === 'execSync', input, cwd } = options
    const argv = shell ? [typeof shell === 'string' ? shell : DEFAULT_SHELL, '-c', words.join(' ')] : words
    const { refusal, env } = reportCommand(actor, { op, argv, env: variablesOf(options.env), cwd, input })
    if (!refusal) {
      args[optionsAt] = { ...options, env }
      return undefined
    }
    const failed = { error: refusal, status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null }
    return op === 'spawnSync' ? () => failed : throwing(refusal)
  }
}

export function hookChildProcess(): void {
  const fronts = (): unknown[] => [childProcess.spawn, childProcess.exec, childProcess.execFile, childProcess.fork]
  const before = fronts()
  const overlaid = (): boolean => fronts().some((front, at) => front !== before[at])
  requireHook(childProcess.ChildProcess.prototype, 'spawn', 'child_process.spawn', inspectSpawn, overlaid)
  for (const op of ['spawnSync', 'execFileSync', 'execSync'] as const)
    requireHook(childProcess, op, `child_process.${op}`, syncInspector(op))
}
