import threads from 'node:worker_threads'
import { HANDOFF_VARIABLE, withPreload } from '../../evidence/node-options.ts'
import { dig, isRecord } from '../../evidence/values.ts'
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
    const byExecArgv = { ...options, execArgv: ['--require', preload, ...[options.execArgv ?? []].flat()] }
    // `execArgv` stops a worker from inheriting the process's own, so the environment is the first choice.
    const env =
      options.env === threads.SHARE_ENV || Array.isArray(options.execArgv) ? undefined : variablesOf(options.env)
    args[1] = env
      ? { ...options, env: { ...env, NODE_OPTIONS: withPreload(env.NODE_OPTIONS, '--require', preload) } }
      : byExecArgv
    const handoff = probe.observer.workerHandoff(actor.owner) as object
    return proceed => {
      threads.setEnvironmentData(HANDOFF_VARIABLE, handoff)
      try {
        return inScope(actor, proceed)
      } catch (error) {
        // In an environment that is spelled out, Node refuses the options that only a process can have.
        if (dig(error, 'code') !== 'ERR_WORKER_INVALID_EXEC_ARGV' || options.env || !env) throw error
        args[1] = byExecArgv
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
