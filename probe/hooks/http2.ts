/** An HTTP/2 session takes its socket over natively, so its data is searched stream by stream. */
import http2, { type ClientHttp2Session } from 'node:http2'
import { Duplex } from 'node:stream'
import { type Destination, destinationOfUrl } from '../../evidence/destination.ts'
import { dig } from '../../evidence/values.ts'
import { actorAt, inScope } from '../attribution.ts'
import { type Callable, guarded, hookInherited, type Inspect, noteGap, requireHook } from '../hook.ts'
import type { Refusal } from '../observer.ts'
import { tags } from '../tags.ts'
import { Connection, connectionOf } from '../wire/connection.ts'
import { type Outflow, piecesOf } from '../wire/outflow.ts'
import { takeUndiciRequest } from './http.ts'

const sessions = new WeakMap<object, Connection>()
const streams = tags<Outflow>()

/** Stands in for a stream that was never opened, so that the session and its other streams go on. */
function refusedStream(refusal: Refusal, session: ClientHttp2Session): Duplex {
  const stream = new Duplex({ read: () => {}, write: () => {} })
  process.nextTick(() => stream.destroy(refusal))
  const close = (): void => void stream.destroy()
  return Object.assign(stream, {
    session,
    pending: true,
    rstCode: http2.constants.NGHTTP2_CANCEL,
    close,
    setTimeout: () => stream,
  })
}

const inspectWrite =
  (batch: boolean): Inspect<object> =>
  (args, stream) => {
    const refusal = streams.get(stream)?.inspect(piecesOf(batch, args[0], args[1]))
    return refusal && (() => (args.at(-1) as Callable)(refusal))
  }

const textOf = (headers: unknown): string =>
  Object.entries(headers ?? {})
    .flat(2)
    .join('\n')

const inspectTrailers: Inspect<Duplex> = ([headers], stream) => {
  const refusal = streams.get(stream)?.inspect([textOf(headers)])
  return refusal && (() => void stream.destroy(refusal))
}

function watchStream(stream: object, outflow: Outflow): void {
  streams.set(stream, outflow)
  const hooked = [false, true].map(batch =>
    hookInherited(stream, batch ? '_writev' : '_write', 'http2.write', inspectWrite(batch)),
  )
  hooked.push(hookInherited(stream, 'sendTrailers', 'http2.sendTrailers', inspectTrailers))
  if (hooked.includes(false)) noteGap('HTTP/2 data cannot be searched on this Node')
}

const inspectRequest: Inspect<ClientHttp2Session> = ([headers], session, trap) => {
  const connection = sessions.get(session)
  if (!connection) return undefined
  const { actor } = takeUndiciRequest() ?? { actor: actorAt(trap) }
  connection.begin(headers, actor)
  const { refusal, outflow } = connection.open(connection.destination, true)
  const failure = refusal ?? outflow?.inspect([textOf(headers)])
  if (failure) return () => refusedStream(failure, session)
  return proceed => {
    const stream = inScope(actor, proceed) as object
    if (outflow) guarded('http2.request', () => watchStream(stream, outflow))
    return stream
  }
}

function authorityOf(authority: unknown): Destination | undefined {
  return destinationOfUrl(
    typeof authority === 'string'
      ? authority
      : `${String(dig(authority, 'protocol'))}//${String(dig(authority, 'host'))}`,
  )
}

function watchSession(session: ClientHttp2Session, authority: unknown): void {
  const socket = Object.getOwnPropertySymbols(session).find(symbol => symbol.description === 'socket')
  const fallback = authorityOf(authority)
  const connection =
    (socket && connectionOf(Reflect.get(session, socket))) ?? (fallback && new Connection(fallback, undefined))
  if (connection) sessions.set(session, connection)
  if (!hookInherited(session, 'request', 'http2.request', inspectRequest)) noteGap('http2.request could not be hooked')
}

export function hookHttp2(): void {
  requireHook(http2, 'connect', 'http2.connect', ([authority]) => proceed => {
    const session = proceed() as ClientHttp2Session
    guarded('http2.connect', () => watchSession(session, authority))
    return session
  })
}
