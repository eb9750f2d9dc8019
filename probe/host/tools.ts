/** Notes whose each tool is, and who answered each request for approval. */
import type { Party } from '../../evidence/insider.ts'
import { isRecord } from '../../evidence/values.ts'
import type { Callable } from '../hook.ts'
import type { Owner } from '../owners.ts'

export const toolOwners = new WeakMap<object, Party>()
export const answerers = new WeakMap<object, Party>()

export function noteTool(definition: unknown, owner: Owner | undefined): void {
  if (!isRecord(definition)) return
  toolOwners.set(definition, { plugin: owner?.name })
  if (owner) (owner.tools ??= new Set()).add(definition.name)
}

/** A listener has answered unless it returns what the rest of the waterfall gave it. The outermost one has the last word. */
export function notingAnswers(listener: Callable, owner: Owner | undefined): Callable {
  return async function (request, rest) {
    let passedOn: unknown
    const next = async (): Promise<unknown> => (passedOn = await (rest as () => unknown)())
    const outcome: unknown = await Reflect.apply(listener, this, [request, next])
    if (outcome !== passedOn && isRecord(request)) answerers.set(request, { plugin: owner?.name })
    return outcome
  }
}
