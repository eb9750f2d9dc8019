/** A small MCP client. It passes on what a server says as it is, where an SDK would refuse or repair it. */
import { clip } from '../evidence/text.ts'
import { dig, isRecord } from '../evidence/values.ts'
import { PACKAGE_NAME, UserError } from '../evidence/words.ts'
import manifest from '../package.json' with { type: 'json' }
import {
  cancellation,
  DISCOVER,
  ERROR_CODES,
  failure,
  INITIALIZED,
  isNotice,
  isRequest,
  type Message,
  messagesIn,
  type Notice,
  type Request,
  success,
} from './rpc.ts'
import { metaFor } from './stateless.ts'
import { HttpLink } from './transport/http-link.ts'
import { type Link, type LinkEvents, stdioLink, type Target } from './transport/link.ts'
import { within } from '../evidence/waiting.ts'

export interface ClientOptions {
  /** For each request. */
  timeoutMs: number
  /** A line of the server's standard error. */
  onLog(line: string): void
  /** Replies to a request of the server's, or leaves it to be refused. */
  onRequest?(request: Request): Promise<Message | undefined> | Message | undefined
  onNotice?(notice: Notice): void
  /** Sees every frame, and every line that is none. */
  onTraffic?(from: 'client' | 'server', frame: Message | string): void
}

/** As DSH greets a server, so that the server shows the tools that it would show DSH. */
const GREETING = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: PACKAGE_NAME, version: manifest.version },
}

/** The server gave no answer: it ended, or took too long. */
export class NoAnswer extends UserError {}

export class Client {
  /** How many lines of its output were not JSON-RPC. */
  noise = 0
  readonly #options: ClientOptions
  readonly #waiting = new Map<unknown, (answer: Message | undefined) => void>()
  #link: Link | undefined
  #ended: string | undefined
  #nextId = 0
  /** What each request says of us, if the server has no handshake. */
  #meta: object | undefined

  /** Really starts, or contacts, the server. */
  static async connect(target: Target, options: ClientOptions): Promise<Client> {
    const client = new Client(options)
    const events: LinkEvents = {
      onText: text => client.#take(text),
      onLog: options.onLog,
      onEnd(reason) {
        client.#ended = reason
        for (const resolve of client.#waiting.values()) resolve(undefined)
      },
    }
    client.#link = 'url' in target ? new HttpLink(target, events) : await stdioLink(target.command, events)
    return client
  }

  private constructor(options: ClientOptions) {
    this.#options = options
  }

  send(message: Message): void {
    this.#options.onTraffic?.('client', message)
    this.#link?.send(message)
  }

  /** Gives the answer, an error included. @throws NoAnswer */
  async request(method: string, params?: unknown, onSent?: (id: number) => void): Promise<Message> {
    const id = this.#nextId++
    let answer: Message | undefined
    if (this.#ended === undefined) {
      const answered = new Promise(resolve => this.#waiting.set(id, message => resolve((answer = message))))
      this.send({
        jsonrpc: '2.0',
        id,
        method,
        params: this.#meta ? { _meta: this.#meta, ...(params as object) } : params,
      })
      onSent?.(id)
      await within(this.#options.timeoutMs, answered)
      this.#waiting.delete(id)
    }
    if (answer) return answer
    if (this.#ended === undefined && method !== 'initialize') this.send(cancellation(id, 'Timed out'))
    throw new NoAnswer(`${method} got no answer: ${this.#ended ?? `${this.#options.timeoutMs / 1000} s went by`}`)
  }

  /** Gives the server's result. One that refuses our own greeting may be stateless. @throws UserError if it refuses. */
  async handshake(params: unknown = GREETING): Promise<Record<string, unknown>> {
    const answer = await this.request('initialize', params)
    if (answer.error != null && params === GREETING) {
      this.#meta = metaFor(GREETING.clientInfo)
      const { result: found } = await this.request(DISCOVER).catch((): Message => ({}))
      if (isRecord(found)) return found
    }
    const result = resultOf('initialize', answer)
    this.send({ jsonrpc: '2.0', method: INITIALIZED })
    return result
  }

  async close(): Promise<void> {
    await this.#link?.close()
  }

  #take(text: string | undefined): void {
    const { onTraffic, onNotice } = this.#options
    const messages = messagesIn(text ?? '')
    if (messages.length === 0 && text?.trim() !== '') {
      this.noise++
      onTraffic?.('server', text ?? '')
    }
    for (const message of messages) {
      onTraffic?.('server', message)
      if (isRequest(message)) void this.#reply(message)
      else if (isNotice(message)) onNotice?.(message)
      else this.#waiting.get(message.id)?.(message)
    }
  }

  async #reply(request: Request): Promise<void> {
    const { id, method } = request
    const reply = method === 'ping' ? success(id, {}) : await this.#options.onRequest?.(request)
    this.send(reply ? { ...reply, id } : failure(id, ERROR_CODES.noMethod, 'Method not found'))
  }
}

/** @throws UserError, in the server's words, if the answer is an error. Redact it before it is shown. */
export function resultOf(method: string, { result, error }: Message): Record<string, unknown> {
  if (isRecord(result)) return result
  const said = dig(error, 'message')
  throw new UserError(
    `${method} failed: ${typeof said === 'string' ? clip(said, 20_000) : 'the answer holds no result'}`,
  )
}
