import net from 'node:net'
import dc from 'dc-polyfill'
import { addressText, type Destination, normalHost } from '../../evidence/destination.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { type Actor, actorAt, carrying, inScope } from '../attribution.ts'
import { type Callable, guarded, noteGap, type Plan, requireHook } from '../hook.ts'
import { probe, type Refusal, report, reportStep } from '../observer.ts'
import { absolute } from '../paths.ts'
import { checkNames, Connection, outlets, sending } from '../wire/connection.ts'
import { piecesOf } from '../wire/outflow.ts'
import { beginHttpRequest } from './http.ts'
import { asPartOfConnect } from './dns.ts'
import { adoptWrapped, secured } from './tls.ts'

/** Every call shape of `connect` and `listen`, as an options object. `net.connect` passes its arguments as one array. */
function optionsOf(args: unknown[]): Record<string, unknown> {
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args
  if (isRecord(first)) return first
  if (typeof first === 'string' && !(Number(first) >= 0)) return { path: first }
  return {
    port: typeof first === 'function' ? undefined : first,
    host: typeof second === 'string' ? second : undefined,
  }
}

const socketPath = (path: string): string => (/^[\0\\]/.test(path) ? path : absolute(path))

function destinationOf(options: Record<string, unknown>): Destination | undefined {
  const { host, port, path } = options
  if (typeof path === 'string' && path !== '') return { host: socketPath(path), encrypted: false }
  if (port === undefined || (host && typeof host !== 'string')) return undefined
  return { host: normalHost((host as string) || 'localhost'), port: Number(port) || undefined, encrypted: false }
}

/** A refused socket stays `connecting` for a tick, then fails, as one does whose peer refuses it. */
function refuseConnect(socket: net.Socket, refusal: Refusal): Plan {
  return () => {
    Object.assign(socket, { connecting: true })
    process.nextTick(() => socket.destroy(refusal))
    return socket
  }
}

function inspectConnect(args: unknown[], socket: net.Socket, trap: Callable): Plan | undefined {
  const options = optionsOf(args)
  const peer = destinationOf(options)
  if (!peer) return undefined
  const destination = 'encrypted' in socket ? secured(peer, options) : peer
  const actor = actorAt(trap)
  const named = actor && checkNames(destination, [options.host, options.servername])
  outlets.set(socket, new Connection(named?.destination ?? destination, actor))
  if (!actor) return asPartOfConnect(options.host)
  const { refusal } = report(actor, { ...sending('connect', destination), ...named })
  if (refusal) return refuseConnect(socket, refusal)
  return proceed => inScope(actor, () => asPartOfConnect(options.host)(proceed))
}

/** A write made while connecting comes round again once the socket is open. */
const replaying = new WeakSet<object>()

function inspectWrite([batch, data, encoding, callback]: unknown[], socket: net.Socket): Plan | undefined {
  beginHttpRequest(socket)
  const outlet = outlets.get(socket) ?? adoptWrapped(socket)
  if (!outlet || replaying.delete(socket)) return undefined
  const refusal = outlet.inspect(piecesOf(batch, data, encoding))
  if (refusal) return () => (callback as Callable)(refusal)
  if (socket.connecting) replaying.add(socket)
  return undefined
}

/** Servers that asked for any free port; their event waits until the port is known. */
const awaitingPort = new WeakMap<object, Actor>()

function inspectListen(args: unknown[], server: net.Server, trap: Callable): Plan | undefined {
  const actor = actorAt(trap)
  if (!actor) return undefined
  const { path, host, port } = optionsOf(args)
  const onPath = typeof path === 'string' && port === undefined
  const target = onPath ? socketPath(path) : addressText(typeof host === 'string' && host ? host : '::', port)
  const activity = { kind: 'net.listen', op: 'listen', target } as const
  const known = onPath || Number(port) > 0
  const refusal = known ? report(actor, activity).refusal : reportStep(actor, activity)
  if (refusal) {
    return () => {
      process.nextTick(() => server.emit('error', refusal))
      return server
    }
  }
  if (!known) awaitingPort.set(server, actor)
  return carrying(actor)
}

function recordBoundPort(message: unknown): void {
  const server = dig(message, 'server') as net.Server
  const actor = awaitingPort.get(server)
  if (!actor || !awaitingPort.delete(server)) return
  const address = server.address()
  const target = address && typeof address === 'object' ? addressText(address.address, address.port) : String(address)
  probe.observer.ring.record(actor.owner.name, { kind: 'net.listen', op: 'listen', target }, { flagged: false })
}

/** `_writeGeneric` is private: make sure that this Node still sends both kinds of write through it. */
function writesPassOnePoint(): boolean {
  let passes = 0
  const stand = { _writeGeneric: () => passes++ }
  for (const method of ['_write', '_writev'])
    Reflect.apply(Reflect.get(net.Socket.prototype, method) as Callable, stand, [])
  return passes === 2
}

export function hookNet(): void {
  requireHook(net.Socket.prototype, 'connect', 'net.Socket.connect', inspectConnect)
  requireHook(net.Socket.prototype, '_writeGeneric', 'net.Socket.write', inspectWrite)
  if (!guarded('net.self-test', writesPassOnePoint)) noteGap('socket writes cannot be searched on this Node')
  requireHook(net.Server.prototype, 'listen', 'net.Server.listen', inspectListen)
  dc.subscribe('tracing:net.server.listen:asyncEnd', message =>
    guarded('net.Server.listen', () => recordBoundPort(message)),
  )
}
