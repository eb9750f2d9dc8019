/** A listener runs in its emitter's async scope. A plugin's listener is sent back to the plugin's own. */
import { EventEmitter } from 'node:events'
import { Stream } from 'node:stream'
import { attribution, inScope, scopeFor, scopeOwner } from '../attribution.ts'
import { type Callable, type Inspect, requireHook } from '../hook.ts'
import { originOf } from '../owners.ts'
import { framesBelow } from '../stack.ts'

/** `once` adds its own wrapper through `on`, from inside Node, and that one is left as it is. */
const inspectListener: Inspect<EventEmitter> = (args, emitter, trap) => {
  const [, listener] = args
  // Streams have one owner and many listeners, all on the hot path.
  if (emitter instanceof Stream || attribution.sole || typeof listener !== 'function' || 'listener' in listener) return
  // Each `fetch` makes an emitter of this name, which only Node can reach.
  if (emitter.constructor?.name === 'Fetch') return
  if (attribution.inHost && !scopeOwner()) return
  const frames = framesBelow(trap, 1)
  const owner = originOf(frames[0]?.getFileName())
  if (typeof owner !== 'object') return
  const scope = scopeFor(owner)
  function bound(this: unknown, ...values: unknown[]): unknown {
    return inScope(scope, () => Reflect.apply(listener as Callable, this, values))
  }
  // Node looks through `listener` when it lists, counts and removes listeners.
  args[1] = Object.assign(bound, { listener })
}

export function hookEvents(): void {
  const { prototype } = EventEmitter
  for (const name of ['addListener', 'prependListener'])
    requireHook(prototype, name, `EventEmitter.${name}`, inspectListener)
  prototype.on = prototype.addListener
}
