/** Tells the socket layer whose request is on it. Everything that is judged is read from the socket's own bytes. */
import http, { type ClientRequest } from 'node:http'
import https from 'node:https'
import type { Socket } from 'node:net'
import dc from 'dc-polyfill'
import { type Destination, destinationOfUrl } from '../../evidence/destination.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import {
  type Actor,
  actorAt,
  attribution,
  carrying,
  currentScope,
  decidingOrigin,
  DEEP,
  inScope,
} from '../attribution.ts'
import { type Callable, guarded, hook, type Inspect, type Plan, requireHook } from '../hook.ts'
import { probe } from '../observer.ts'
import { originOfRequest, senderInScope } from '../request-streak.ts'
import { framesBelow } from '../stack.ts'
import { tags } from '../tags.ts'
import { Connection, connectionOf, outlets } from '../wire/connection.ts'

const requesters = tags<Actor>()

function begin(socket: object, request: object, origin: () => Destination | undefined): void {
  let connection = connectionOf(socket)
  if (connection?.request === request) return
  const actor = requesters.get(request)
  if (!connection) {
    // The socket was opened before we were loaded, or in a way that we did not see.
    const destination = actor && origin()
    if (!destination) return
    outlets.set(socket, (connection = new Connection(destination, undefined)))
  }
  connection.begin(request, actor)
}

/** Called on each socket write, since `http` says nothing when a request gets its socket. */
export function beginHttpRequest(socket: Socket): void {
  const request = Reflect.get(socket, '_httpMessage') as ClientRequest | null | undefined
  if (request) begin(socket, request, () => destinationOfUrl(`${request.protocol}//${request.host}`))
}

function subscribe(channel: string, handle: (message: Record<string, object>, trap: Callable) => void): void {
  dc.subscribe(channel, function trap(message: unknown): void {
    if (probe.active) guarded(channel, () => handle(message as Record<string, object>, trap))
  })
}

function remember(request: object | undefined, actor: Actor | undefined): void {
  if (request && actor) requesters.set(request, actor)
}

/**
 * In DSH, a plugin's frame with no scope is most often its wrapper or dispatcher, passing on the host's request.
 * That is the host's as long as it goes to a model's endpoint. Anywhere else it is the plugin's.
 */
function senderAt(trap: Callable, to: unknown): Actor | undefined {
  if (!attribution.inHost) return actorAt(trap)
  const scope = currentScope()
  if (scope) return senderInScope(scope, to, trap)
  const frames = framesBelow(trap, DEEP)
  const owner = decidingOrigin(frames)
  if (typeof owner !== 'object') return undefined
  return probe.observer.isServiceHost(destinationOfUrl(originOfRequest(to))?.host ?? '') ? undefined : { owner, frames }
}

/** Carries the caller into what undici does ticks later: connecting, redirects and retries. */
const inspectFetch: Inspect = ([to], _self, trap) => carrying(senderAt(trap, to))

/** Who made a request, where `undefined` is known to be the host. */
interface Requester {
  actor: Actor | undefined
}

const dispatchers = tags<Requester>()
let requesting: Requester | undefined

/** `fetch` has read the stack already, and left the result as the scope. */
function requesterAt(trap: Callable, to: unknown): Requester {
  const scope = currentScope()
  return { actor: scope?.frames.length ? scope : senderAt(trap, to) }
}

/** Has the requests that the call makes count as this requester's, with no second look at the stack. */
function requestingAs(requester: Requester): Plan {
  return proceed => {
    const previous = requesting
    requesting = requester
    try {
      return inScope(requester.actor, proceed)
    } finally {
      requesting = previous
    }
  }
}

/** A full pool queues a request, and dispatches it again later from whichever request frees a connection. */
const inspectDispatch: Inspect = ([options], _self, trap) => {
  if (!isRecord(options)) return undefined
  const requester = dispatchers.get(options) ?? requesterAt(trap, options)
  dispatchers.set(options, requester)
  return requestingAs(requester)
}

/** Patches the files of the `undici` package as they load. */
export function hookUndiciFile(exports: unknown, file: string): void {
  if (/dispatcher-base\.js$/.test(file))
    hook(Reflect.get(exports as object, 'prototype') as object, 'dispatch', 'undici.dispatch', inspectDispatch)
  if (/fetch[/\\]index\.js$/.test(file)) hook(exports as object, 'fetch', 'undici.fetch', inspectFetch)
}

let sendingHeaders: Requester | undefined

/** The owner of the HTTP/2 request that undici is about to make, once. */
export function takeUndiciRequest(): Requester | undefined {
  const taken = sendingHeaders
  sendingHeaders = undefined
  return taken
}

export function hookHttp(): void {
  requireHook(globalThis, 'fetch', 'fetch', inspectFetch)
  for (const [name, module] of Object.entries({ http, https })) {
    for (const key of ['request', 'get'])
      hook(module, key, `${name}.${key}`, ([to], _self, trap) => requestingAs({ actor: senderAt(trap, to) }))
  }
  subscribe('http.client.request.created', ({ request }, trap) =>
    remember(request, requesting ? requesting.actor : senderAt(trap, request)),
  )
  subscribe('undici:request:create', ({ request }, trap) =>
    remember(request, (requesting ?? requesterAt(trap, request)).actor),
  )
  subscribe('undici:client:sendHeaders', ({ request, socket }) => {
    if (!request || !socket) return
    sendingHeaders = dig(socket, 'alpnProtocol') === 'h2' ? { actor: requesters.get(request) } : undefined
    begin(socket, request, () => destinationOfUrl(String(dig(request, 'origin'))))
  })
}
