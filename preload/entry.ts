/**
 * The `--import` entry. Every Node process that inherits `NODE_OPTIONS` loads this, so it decides quickly, on any Node,
 * whether there is something to watch, and otherwise leaves no trace.
 */
import { getEnvironmentData, isMainThread } from 'worker_threads'
import { runningProbe } from '../evidence/facade.ts'
import { HANDOFF_VARIABLE } from '../evidence/node-options.ts'
import { dshEntry, isSupportedNode, leaveNodeOptions } from './process.ts'

const running = runningProbe()
const handedOff = isMainThread ? process.env[HANDOFF_VARIABLE] : getEnvironmentData?.(HANDOFF_VARIABLE)

if (running) {
  if (running.role !== 'program') leaveNodeOptions(__filename)
} else if (handedOff || process.env.STAKEOUT_PLUGINS || (isMainThread && dshEntry())) {
  if (isSupportedNode(process.versions.node)) {
    ;(require('./runtime.cjs') as typeof import('./runtime.ts')).start({ late: false })
  } else if (!handedOff) {
    process.stderr.write(
      `stakeout: Node ${process.versions.node} is too old for the probe, which needs 22.19 or later. Nothing is watched.\n`,
    )
  }
}
