/** The client's side of Streamable HTTP. It follows no redirect, since the headers may hold a key. */
import { once } from 'node:events'
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import https from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import { dig } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import { stringifyExact } from '../json.ts'
import { cancelledBy, ERROR_CODES, failure, type Id, INITIALIZED, isRequest, type Message, messagesIn } from '../rpc.ts'
import { revisionOf } from '../stateless.ts'
import { bodyFrames, type StreamPosition, tap } from './framing.ts'
import type { HttpTarget, Link, LinkEvents } from './link.ts'
import { Mirror } from './mirror.ts'
import { within } from '../../evidence/waiting.ts'

export const SESSION_HEADER = 'mcp-session-id'
const RETRY_MS = 1000
const FAREWELL_MS = 800

export const requestTo = (url: URL, options: http.RequestOptions): ClientRequest =>
  (url.protocol === 'https:' ? https : http).request(url, options)

/** A request that HTTP failed, as the error that its sender is owed. */
export function httpFailure(id: Id, status: number): Message {
  const hint = status >= 300 && status < 400 ? ': give the URL that it redirects to' : ''
  return failure(id, ERROR_CODES.internal, `The server answered HTTP ${status}${hint}`)
}

export const unreachable = (error: unknown): string =>
  `The server could not be reached: ${String(dig(error, 'code') ?? messageOf(error))}`

export class HttpLink implements Link {
  readonly #url: URL
  readonly #headers: OutgoingHttpHeaders
  readonly #events: Pick<LinkEvents, 'onText'>
  readonly #closing = new AbortController()
  readonly #open = new Set<ClientRequest>()
  readonly #mirror = new Mirror()
  /** The running stateless requests. One is withdrawn by closing its stream. */
  readonly #stateless = new Map<unknown, AbortController>()
  /** The handshake and notifications must land before what follows them, and each travels on its own. */
  #turn: Promise<unknown> = Promise.resolve()

  constructor({ url, headers }: HttpTarget, events: Pick<LinkEvents, 'onText'>) {
    this.#url = new URL(url)
    this.#headers = { ...headers, accept: 'application/json, text/event-stream' }
    this.#events = events
  }

  send(message: Message): void {
    const withdrawn = this.#stateless.get(cancelledBy(message))
    if (withdrawn) return withdrawn.abort()
    const withdrawal = revisionOf(message) ? new AbortController() : undefined
    if (withdrawal) this.#stateless.set(message.id, withdrawal)
    const sent = this.#turn.then(() => this.#post(message, withdrawal?.signal))
    if (withdrawal) void sent.then(() => this.#stateless.delete(message.id))
    if (!isRequest(message) || message.method === 'initialize') this.#turn = sent
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return
    await within(FAREWELL_MS, this.#turn)
    this.#closing.abort()
    // Ending the session is a courtesy, which a server may refuse.
    if (this.#headers[SESSION_HEADER])
      await within(
        FAREWELL_MS,
        this.#fetch('DELETE').then(
          response => response.resume(),
          () => {},
        ),
      )
    for (const request of this.#open) request.destroy()
  }

  async #fetch(
    method: string,
    headers?: OutgoingHttpHeaders,
    body?: string,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const request = requestTo(this.#url, { method, signal, headers: { ...this.#headers, ...headers } })
    this.#open.add(request)
    request.on('close', () => this.#open.delete(request)).on('error', () => {})
    return ((await once(request.end(body), 'response')) as [IncomingMessage])[0]
  }

  async #post(message: Message, withdrawn?: AbortSignal): Promise<void> {
    const id = isRequest(message) ? message.id : undefined
    const fail = (error: Message, status?: number): void => {
      if (id !== undefined && !this.#closing.signal.aborted && !withdrawn?.aborted)
        this.#events.onText(stringifyExact(error), { status })
    }
    try {
      const sent = { 'content-type': 'application/json', ...this.#mirror.headersFor(message) }
      const response = await this.#fetch('POST', sent, stringifyExact(message), withdrawn)
      const { statusCode = 0, headers } = response
      if (headers[SESSION_HEADER]) this.#headers[SESSION_HEADER] = headers[SESSION_HEADER]
      if (id === undefined) {
        response.resume()
        // The server's own stream is optional.
        if (message.method === INITIALIZED)
          this.#fetch('GET')
            .then(stream => this.#follow(stream, null))
            .catch(() => {})
      } else if (!(await this.#follow(response, id))) {
        const cutShort = failure(id, ERROR_CODES.internal, 'The server closed its stream without an answer')
        if (statusCode >= 300) fail(httpFailure(id, statusCode), statusCode)
        else fail(cutShort)
      }
    } catch (error) {
      fail(failure(id ?? null, ERROR_CODES.internal, unreachable(error)))
    }
  }

  /** Reads a stream, and takes it up again for as long as it moves on. Says whether request `during` was answered. */
  async #follow(response: IncomingMessage, during: Id | null): Promise<boolean> {
    const position: StreamPosition = {}
    let isAnswered = false
    const take = (text: string | undefined): void => {
      const answer = messagesIn(text ?? '').find(({ id, method }) => during !== null && id === during && !method)
      const version = dig(answer?.result, 'protocolVersion')
      if (typeof version === 'string' && /^[\w.-]+$/.test(version)) this.#headers['mcp-protocol-version'] ??= version
      if (answer) this.#mirror.learn(answer)
      isAnswered ||= answer !== undefined
      if (answer || (response.statusCode ?? 0) < 300) this.#events.onText(text, { during })
    }
    for (;;) {
      const { id: before } = position
      await tap(response, bodyFrames(response.headers['content-type'], take, position))
      if (isAnswered || position.id === before) return isAnswered
      await sleep(position.retryMs ?? RETRY_MS, undefined, this.#closing)
      response = await this.#fetch('GET', { 'last-event-id': position.id })
    }
  }
}
