/** Patches the host's services as they are provided, whichever package implements them. */
import { isRecord } from '../../evidence/values.ts'
import type { Capability } from '../../evidence/words.ts'
import { type Actor, bind, callIn, carrying, directCaller, scopeFor, scopeOwner } from '../attribution.ts'
import { type Callable, hookInherited, type Inspect } from '../hook.ts'
import { probe } from '../observer.ts'
import type { Owner } from '../owners.ts'
import { patchSessions } from './conversations.ts'
import { patchCredentials } from './credentials.ts'
import type { Context, Fiber, HostObserver } from './shapes.ts'
import { noteTool } from './tools.ts'

/** Methods that take a plugin's callbacks, which the host calls later from its own scope. */
const REGISTRATIONS: Record<string, string[]> = {
  tools: ['register', 'guard'],
  commands: ['register'],
  llm: ['registerAdapter'],
  webServer: ['register', 'registerUpgrade', 'registerFallback', 'tapIndex'],
  connection: ['register', 'registerInterceptor'],
  web: ['registerSearchProvider', 'registerFetchProvider'],
  systemPrompt: ['section', 'context', 'tools', 'variable'],
  skills: ['registerProvider'],
  subagents: ['registerProvider'],
  shellEnv: ['register'],
}
const CONVERSATION_SERVICES = ['tools', 'commands', 'llm']

/** Methods that do I/O for their caller, with the capability that a scan lists for each. */
const DELEGATIONS: Record<string, Record<string, Capability | null>> = {
  fs: {
    readText: 'fs-read',
    readBytes: 'fs-read',
    streamText: 'fs-read',
    listDir: 'fs-read',
    stat: null,
    writeText: 'fs-write',
    editText: 'fs-write',
  },
  shell: { run: 'subprocess', start: 'subprocess' },
  subprocess: { spawn: 'subprocess', spawnTerminal: 'subprocess' },
  web: { fetch: 'network', search: 'network' },
  llm: { stream: null },
}

/** Methods that set the host's own work going. A turn that a chat bridge starts is the user's and the model's. */
const HOST_WORK: Record<string, string[]> = {
  agents: ['create', 'resume', 'withInitiator'],
  agentLoop: ['create'],
  sessions: ['flush'],
  // On its first call the sandbox tries out its runner.
  sandbox: ['confine'],
}

function methodNames(value: object): string[] {
  const names = new Set<string>()
  for (let at: object | null = value; at && at !== Object.prototype; at = Reflect.getPrototypeOf(at)) {
    for (const [name, { value: member }] of Object.entries(Object.getOwnPropertyDescriptors(at))) {
      if (typeof member === 'function' && name !== 'constructor') names.add(name)
    }
  }
  return [...names]
}

const boundMethods = new WeakSet<object>()

/** Binds a callback, or the methods of a definition. The object stays the same one, unless it is a frozen plain one. */
function bindCallbacks(scope: Actor, value: unknown): unknown {
  if (typeof value === 'function') return bind(scope, value as Callable)
  if (!isRecord(value)) return value
  // A definition that outlives its plugin is registered again at each reload.
  const names = methodNames(value).filter(name => !boundMethods.has(value[name] as object))
  const mustCopy = names.length > 0 && !Object.isExtensible(value) && Reflect.getPrototypeOf(value) === Object.prototype
  const target = mustCopy ? { ...value } : value
  for (const name of names) {
    const bound = bind(scope, value[name] as Callable)
    const enumerable = Object.prototype.propertyIsEnumerable.call(value, name)
    boundMethods.add(bound)
    // A frozen instance stays as it is, and its calls are named by the stack.
    Reflect.defineProperty(target, name, { value: bound, enumerable, configurable: true, writable: true })
  }
  return target
}

export function patchService(
  name: string,
  service: unknown,
  ownerOf: (fiber: Fiber) => Owner | undefined,
  host: HostObserver,
): void {
  if (!isRecord(service)) return
  const rowIn = <Row>(table: Record<string, Row>): Row | undefined =>
    Object.hasOwn(table, name) ? table[name] : undefined
  const each = (table: Record<string, string[]>, inspect: Inspect<{ ctx?: Context }>): void => {
    for (const method of rowIn(table) ?? []) hookInherited(service, method, `${name}.${method}`, inspect)
  }
  // cordis shows a service the context of whoever calls it.
  const callerOf = ({ ctx }: { ctx?: Context }): Owner | undefined => scopeOwner() ?? (ctx && ownerOf(ctx.fiber))

  each(REGISTRATIONS, (args, self) => {
    const scope = scopeFor(callerOf(self))
    if (scope) {
      if (CONVERSATION_SERVICES.includes(name)) scope.owner.hearsConversation = true
      for (const [at, arg] of args.entries())
        if (!(isRecord(arg) && 'fiber' in arg)) args[at] = bindCallbacks(scope, arg)
    }
    if (name === 'tools') noteTool(args[0], scope?.owner)
  })
  for (const [method, capability] of Object.entries(rowIn(DELEGATIONS) ?? {})) {
    hookInherited(service, method, `${name}.${method}`, (_args, _self, trap) => {
      const actor = directCaller(trap)
      if (actor && capability) probe.observer.delegated(actor, capability, `ctx.${name}.${method}`)
      return actor && (proceed => callIn(actor, proceed))
    })
  }
  each(HOST_WORK, () => carrying(undefined))
  if (name === 'credentials') patchCredentials(service, host)
  if (name === 'sessions') patchSessions(service)
}
