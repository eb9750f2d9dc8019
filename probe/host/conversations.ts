/** What stands in DSH's conversations, and which plugin put it there. */
import { dig, isRecord } from '../../evidence/values.ts'
import { scopeOwner } from '../attribution.ts'
import { hookInherited, type Inspect } from '../hook.ts'
import type { Owner } from '../owners.ts'
import type { Context } from './shapes.ts'

interface Sessions {
  list(): { events: Record<string, unknown>[] }[]
}

const authors = new WeakMap<object, Owner>()

/** Host services log what a plugin asks of them, such as the words of a web search. */
const inspectAppend: Inspect = () => {
  const author = scopeOwner()
  if (!author) return undefined
  return proceed => {
    const event = proceed()
    if (isRecord(event)) authors.set(event, author)
    return event
  }
}

export function patchSessions(service: object): void {
  hookInherited(service, 'enter', 'sessions.enter', ([session]) => {
    if (isRecord(session)) hookInherited(session, 'append', 'session.append', inspectAppend)
  })
}

/** The events of the open conversations, less those of this plugin and its tools: what it put there it had already. */
export function* conversations(root: Context | undefined, plugin: Owner): Generator<object> {
  const sessions = root?.get('sessions') as Sessions | undefined
  for (const { events } of sessions?.list() ?? []) {
    const ownCalls = new Set<unknown>()
    for (const event of events) {
      if (event.type === 'tool/call' && plugin.tools?.has(dig(event, 'data', 'name'))) ownCalls.add(event.seq)
      if (authors.get(event) !== plugin && ![event.sourceEventSeqs].flat().some(seq => ownCalls.has(seq))) yield event
    }
  }
}
