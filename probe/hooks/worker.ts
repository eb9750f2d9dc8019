import threads from 'node:worker_threads'
import { HANDOFF_VARIABLE } from '../../evidence/node-options.ts'
import { isRecord } from '../../evidence/values.ts'
import { actorAt, inScope } from '../attribution.ts'
import { variablesOf } from '../commands.ts'
import { type Inspect, requireHook, throwing } from '../hook.ts'
import { probe, report } from '../observer.ts'
import { absolute, pathText } from '../paths.ts'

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
    if (options.env === threads.SHARE_ENV || Array.isArray(options.execArgv)) {
      args[1] = { ...options, execArgv: ['--require', preload, ...((options.execArgv as string[] | undefined) ?? [])] }
    } else {
      // Setting `execArgv` would stop the worker from inheriting the process's own.
      const env = variablesOf(options.env)
      args[1] = {
        ...options,
        env: { ...env, NODE_OPTIONS: probe.observer.childVariables(actor.owner, env).NODE_OPTIONS },
      }
    }
    const handoff = probe.observer.workerHandoff(actor.owner) as object
    return proceed => {
      threads.setEnvironmentData(HANDOFF_VARIABLE, handoff)
      try {
        return inScope(actor, proceed)
      } finally {
        threads.setEnvironmentData(HANDOFF_VARIABLE, undefined)
      }
    }
  }
}

export function hookWorkers(preload: string): void {
  requireHook(threads, 'Worker', 'Worker', workerInspector(preload))
}
