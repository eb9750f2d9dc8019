/**
 * The `--import` entry. Every Node process that inherits `NODE_OPTIONS` loads this, so it decides quickly, on any Node,
 * whether there is something to watch, and otherwise leaves no trace.
 */
import { join } from 'path'
import { getEnvironmentData, isMainThread } from 'worker_threads'
import { runningProbe } from '../evidence/facade.ts'
import { stateDir } from '../evidence/home.ts'
import { HANDOFF_VARIABLE } from '../evidence/node-options.ts'
import { startRuntime } from './code-cache.ts'
import { dshEntry, isSupportedNode, leaveNodeOptions } from './process.ts'
import type { Handoff } from './setup.ts'
import { leavingStandardErrorShut } from './standard-error.ts'

const running = runningProbe()
const handedOff = isMainThread ? process.env[HANDOFF_VARIABLE] : getEnvironmentData?.(HANDOFF_VARIABLE)

/** A plugin's child keeps quiet, since its output is the plugin's to read. */
function giveUp(reason: string): void {
  if (!handedOff) process.stderr.write(`stakeout: ${reason}. Nothing is watched.\n`)
}

/** A child's own environment is the plugin's to choose, and must not say where compiled code comes from. */
function cacheDir(): string {
  const handoff = (typeof handedOff === 'string' && handedOff ? JSON.parse(handedOff) : handedOff) as Handoff | ''
  return join(handoff ? stateDir(handoff.setup.home) : stateDir(), 'cache')
}

function start(): void {
  if (!isSupportedNode(process.versions.node))
    return giveUp(`Node ${process.versions.node} is too old for the probe, which needs 22.19 or later`)
  try {
    leavingStandardErrorShut(() => startRuntime(join(__dirname, 'runtime.cjs'), cacheDir(), !handedOff))
  } catch (error) {
    // Another runtime may pass for Node, and a copy may be half replaced. Neither is a reason to end the program.
    giveUp(`the probe could not start (${String(error).split('\n')[0]})`)
  }
}

if (running) {
  if (running.role !== 'program') leaveNodeOptions(__filename)
} else if (handedOff || process.env.STAKEOUT_PLUGINS || (isMainThread && dshEntry())) {
  start()
}
