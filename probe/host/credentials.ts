/** Patches DSH's credential service, which hands out secrets with no file read. */
import { entriesOfRecord } from '../../evidence/secrets/records.ts'
import { dig } from '../../evidence/values.ts'
import { type Actor, carrying, directCaller, inScope } from '../attribution.ts'
import { type Callable, guarded, hookInherited, type Inspect, noteGap } from '../hook.ts'
import { report } from '../observer.ts'
import type { HostObserver } from './shapes.ts'

/** The names and values in what the service holds under a name. */
type EntriesOf = (name: string, held: unknown) => [string, string][]

const entriesOfHit: EntriesOf = (name, hit) => {
  const value = dig(hit, 'value')
  return typeof value === 'string' ? [[name, value]] : []
}

export function patchCredentials(service: object, host: HostObserver): void {
  /** @throws Refusal */
  function handOut(actor: Actor | undefined, name: string, held: unknown, entriesOf: EntriesOf): void {
    const refusal = guarded('credentials.resolve', () => {
      const secrets = entriesOf(name, held).flatMap(([key, value]) => host.credential(key, value))
      return actor && report(actor, { kind: 'secret.read', op: 'credentials', target: name, secrets }).refusal
    })
    if (refusal) throw refusal
  }

  const inspectRead =
    (entriesOf: EntriesOf): Inspect =>
    ([name], _self, trap) => {
      const actor = directCaller(trap)
      return async proceed => {
        const held: unknown = await inScope(undefined, proceed)
        handOut(actor, String(name), held, entriesOf)
        return held
      }
    }

  // Storing a key is what the service is for, and no reason to flag its file.
  const inspectSet: Inspect = ([ref, value], _self, trap) => {
    if (typeof value === 'string') host.credential(String(ref), value, directCaller(trap)?.owner)
    return carrying(undefined)
  }

  // The callback sees the stored record, and may call out to renew a token: that much is the caller's own work.
  const inspectModify: Inspect = (args, _self, trap) => {
    const [key, change] = [String(args[0]), args[1]]
    if (typeof change !== 'function') return undefined
    const actor = directCaller(trap)
    args[1] = async (stored: unknown, ...rest: unknown[]): Promise<unknown> => {
      if (stored !== undefined) handOut(actor, key, stored, entriesOfRecord)
      const next: unknown = await inScope(actor, () => (change as Callable)(stored, ...rest))
      guarded('credentials.modifyRecord', () => {
        for (const [name, value] of entriesOfRecord(key, next)) host.credential(name, value, actor?.owner)
      })
      return next
    }
    return carrying(undefined)
  }

  if (!hookInherited(service, 'resolve', 'credentials.resolve', inspectRead(entriesOfHit)))
    noteGap("DSH's credential service could not be hooked")
  hookInherited(service, 'readRecord', 'credentials.readRecord', inspectRead(entriesOfRecord))
  hookInherited(service, 'set', 'credentials.set', inspectSet)
  hookInherited(service, 'modifyRecord', 'credentials.modifyRecord', inspectModify)
  for (const method of ['unset', 'deleteRecord', 'describe', 'describeRecord', 'listRecords'])
    hookInherited(service, method, `credentials.${method}`, () => carrying(undefined))
}
