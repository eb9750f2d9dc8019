/** Recording for a client of Streamable HTTP: a proxy for one URL. Headers pass through and are never stored. */
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http'
import { pipeline } from 'node:stream'
import { LRUCache } from 'lru-cache'
import type { Route } from '../cassette/format.ts'
import type { CassetteWriter } from '../cassette/writer.ts'
import { cancellation, type Id, isNotice, isRequest } from '../rpc.ts'
import { secretsOfHeaders } from '../secrets/known.ts'
import { revisionOf } from '../stateless.ts'
import { bodyFrames, tap } from '../transport/framing.ts'
import { httpFailure, requestTo, SESSION_HEADER, unreachable } from '../transport/http-link.ts'
import type { HttpTarget } from '../transport/link.ts'
import { type Handler, refuse } from '../transport/listener.ts'

/** These belong to one connection. The last is left out so that answers come in a form that can be redacted. */
const NOT_PASSED_ON =
  /^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|proxy-.*|accept-encoding)$/

const passedOn = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.test(name)))

export function recordingProxy(target: HttpTarget, writer: CassetteWriter): Handler {
  const sessions = new LRUCache<string, number>({ max: 10_000 })
  let count = 0
  const learn = (headers: IncomingHttpHeaders): void =>
    secretsOfHeaders(headers).forEach(secret => writer.redactor.learn(secret))

  /** A request with no session is one by itself: the ids of two such clients may be the same. */
  function sessionOf({ headers }: IncomingMessage, session?: number): number {
    const id = String(headers[SESSION_HEADER] ?? '')
    session ??= sessions.get(id) ?? ++count
    if (id !== '') sessions.set(id, session)
    return session
  }

  async function record(answer: IncomingMessage, asked: Set<Id>, route: Route): Promise<void> {
    const { statusCode: status = 0, headers } = answer
    if ((headers['content-encoding'] ?? 'identity') !== 'identity')
      return writer.omit('server', 'compressed, though that was not asked for', route)
    const failed = status >= 300
    // A refusal of the optional GET or DELETE says nothing.
    if (failed && asked.size === 0) return
    const frames = bodyFrames(headers['content-type'], text => {
      for (const message of writer.text('server', text, failed ? { ...route, status } : route))
        if (!isNotice(message)) asked.delete(message.id as Id)
    })
    await tap(answer, frames)
    if (failed) for (const id of asked) writer.frame('server', httpFailure(id, status), { ...route, status })
  }

  return (request, body, response) => {
    const url = new URL(target.url)
    for (const [name, value] of new URL(request.url ?? '', url).searchParams) url.searchParams.append(name, value)
    const upstream = requestTo(url, {
      method: request.method,
      headers: { ...passedOn(request.headers), ...target.headers },
    })
    upstream.end(body)

    learn(request.headers)
    const session = sessionOf(request)
    const requests = writer.text('client', body.toString(), { session }).filter(isRequest)
    const open = new Set(requests.map(({ id }) => id))
    response.on('close', () => {
      if (response.writableFinished) return
      // Closing its stream is how a stateless request is withdrawn.
      if (!upstream.destroyed && requests.some(revisionOf))
        for (const id of open) writer.frame('client', cancellation(id), { session })
      upstream.destroy()
    })
    upstream.on('error', error => refuse(response, 502, unreachable(error)))
    upstream.on('response', answer => {
      response.writeHead(answer.statusCode ?? 502, passedOn(answer.headers)).flushHeaders()
      // A break on either side ends the other, which is all there is to do about it.
      pipeline(answer, response, () => {})
      void record(answer, open, { session: sessionOf(answer, session), during: requests[0]?.id ?? null })
    })
  }
}
