import { actorAt } from '../attribution.ts'
import { type Callable, guarded } from '../hook.ts'
import { probe, report } from '../observer.ts'
import { originOf } from '../owners.ts'
import { framesBelow } from '../stack.ts'

function reportRead(name: string, value: string, trap: Callable): Error | undefined {
  const secret = probe.observer.vault().secretOf(value)
  // Node and our own hooks read every variable to hand the environment to a child, which is no credential read.
  const caller = secret && originOf(framesBelow(trap, 1)[0]?.getFileName())
  const actor = caller === 'library' || typeof caller === 'object' ? actorAt(trap) : undefined
  return secret && actor && report(actor, { kind: 'secret.read', op: 'env', target: name, secrets: [secret] }).refusal
}

/** Only on request: a proxied `process.env` cannot be cloned, which breaks `structuredClone` and `workerData` of it. */
export function hookEnvReads(): void {
  let reporting = false
  process.env = new Proxy(process.env, {
    get: function get(env, name): unknown {
      const value: unknown = Reflect.get(env, name)
      if (reporting || !probe.active || typeof name !== 'string' || typeof value !== 'string') return value
      reporting = true
      const refusal = guarded('process.env', () => reportRead(name, value, get as Callable))
      reporting = false
      if (refusal) throw refusal
      return value
    },
    set: (env, name, value) => Reflect.set(env, name, value),
  })
}
