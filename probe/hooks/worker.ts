import threads from 'node:worker_threads'
import { HANDOFF_VARIABLE } from '../../evidence/node-options.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { actorAt, inScope } from '../attribution.ts'
import { type Inspect, requireHook, throwing } from '../hook.ts'
import { probe, report } from '../observer.ts'
import { absolute, pathText } from '../paths.ts'

/** Leaves out the options that only a process can have, which Node's error names, each with a value that stands apart. */
function withAccepted(execArgv: string[], start: (execArgv: string[]) => unknown): unknown {
  try {
    return start(execArgv)
  } catch (error) {
    if (dig(error, 'code') !== 'ERR_WORKER_INVALID_EXEC_ARGV') throw error
    const refused = String(dig(error, 'message')).split(/[:,] /)
    const rest = execArgv.filter((arg, at) => !refused.includes(arg.startsWith('-') ? arg : (execArgv[at - 1] ?? '')))
    return rest.length < execArgv.length ? withAccepted(rest, start) : start([])
  }
}

/** A worker has its own copy of every built-in, so it loads the preload and watches itself as the plugin that made it. */
function workerInspector(preload: string): Inspect {
  return (args, _self, trap) => {
    const [script, options = {}] = args
    const actor = actorAt(trap)
    if (!actor || !isRecord(options)) return undefined
    const path = options.eval ? undefined : pathText(script)
    const { refusal } = report(actor, {
      kind: 'code.eval',
      op: path ? 'worker' : 'inline worker',
      target: path ? absolute(path) : '(inline code)',
    })
    if (refusal) return throwing(refusal)
    const handoff = probe.observer.workerHandoff(actor.owner) as object
    return proceed => {
      // Not by NODE_OPTIONS: Node lets options that only a process can have pass there only while it is unchanged.
      const start = (execArgv: unknown[]): unknown => {
        args[1] = { ...options, execArgv: ['--require', preload, ...execArgv] }
        return inScope(actor, proceed)
      }
      threads.setEnvironmentData(HANDOFF_VARIABLE, handoff)
      try {
        // `execArgv` stops a worker from inheriting the process's own, so those are spelled out.
        return Array.isArray(options.execArgv) ? start(options.execArgv) : withAccepted(process.execArgv, start)
      } finally {
        threads.setEnvironmentData(HANDOFF_VARIABLE, undefined)
      }
    }
  }
}

export function hookWorkers(preload: string): void {
  requireHook(threads, 'Worker', 'Worker', workerInspector(preload))
}
