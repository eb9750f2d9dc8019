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

const running = runningProbe()
const handedOff = isMainThread ? process.env[HANDOFF_VARIABLE] : getEnvironmentData?.(HANDOFF_VARIABLE)

if (running) {
  if (running.role !== 'program') leaveNodeOptions(__filename)
} else if (handedOff || process.env.STAKEOUT_PLUGINS || (isMainThread && dshEntry())) {
  if (isSupportedNode(process.versions.node)) {
    startRuntime(join(__dirname, 'runtime.cjs'), join(stateDir(), 'cache'), !handedOff)
  } else if (!handedOff) {
    process.stderr.write(
      `stakeout: Node ${process.versions.node} is too old for the probe, which needs 22.19 or later. Nothing is watched.\n`,
    )
  }
}
