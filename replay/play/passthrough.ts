/** The one part of a replay that runs a server. It starts at the first miss, and what it learns is added to the cassette. */
import { dig } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import type { CassetteWriter } from '../cassette/writer.ts'
import { Client } from '../client.ts'
import { cancellation, cancelledBy, ERROR_CODES, failure, type Notice, type Request, type Send } from '../rpc.ts'
import { revisionOf } from '../stateless.ts'
import { FIRST_ANSWER_MS, NEXT_ANSWER_MS } from '../patience.ts'
import { within } from '../../evidence/waiting.ts'
import type { Fallback } from './player.ts'
import type { Questions } from './questions.ts'

export interface PassthroughOptions {
  command: readonly string[]
  openWriter(): CassetteWriter
  onLog(line: string): void
  /** With the line that the request takes in the cassette. */
  onForward(request: Request, line: number): void
  onFailure(reason: string): void
}

export class Passthrough implements Fallback {
  readonly #options: PassthroughOptions
  readonly #questions: Questions
  readonly #push: Send
  /** The id that each forwarded request has at the server. */
  readonly #liveIds = new Map<unknown, number>()
  #greeting: unknown
  #writer: CassetteWriter | undefined
  #client: Client | undefined
  #handshake: Promise<unknown> | undefined
  #lastLine = 0

  constructor(options: PassthroughOptions, questions: Questions, push: Send) {
    this.#options = options
    this.#questions = questions
    this.#push = push
  }

  observe(message: Notice): void {
    if (message.method === 'initialize') this.#greeting = message.params
    const requestId = this.#liveIds.get(cancelledBy(message))
    if (requestId !== undefined) this.#client?.send(cancellation(requestId, dig(message.params, 'reason')))
  }

  async answer(request: Request, send: Send): Promise<void> {
    const { id, method, params } = request
    try {
      const result = await (this.#handshake ??= this.#start(request))
      if (method === 'initialize') return send({ jsonrpc: '2.0', id, result })
      const answer = await this.#client!.request(method, params, liveId => {
        this.#liveIds.set(id, liveId)
        this.#options.onForward(request, this.#lastLine)
      })
      send({ ...answer, id })
    } catch (error) {
      this.#options.onFailure(messageOf(error))
      send(failure(id, ERROR_CODES.internal, `Passthrough failed: ${messageOf(error)}`))
    } finally {
      this.#liveIds.delete(id)
    }
  }

  async close(answered: Promise<unknown>): Promise<void> {
    if (this.#handshake) await within(FIRST_ANSWER_MS, Promise.race([answered, this.#handshake.catch(() => {})]))
    await (this.#handshake ? within(NEXT_ANSWER_MS, answered) : answered)
    await this.#client?.close()
    this.#writer?.close()
  }

  async #start(first: Request): Promise<unknown> {
    const { command, openWriter, onLog } = this.#options
    const writer = (this.#writer = openWriter())
    this.#client = await Client.connect(
      { command },
      {
        // How long a call may take is the real client's to say.
        timeoutMs: Infinity,
        onLog,
        onRequest: request => this.#questions.ask(request, this.#push),
        onNotice: this.#push,
        onTraffic: (from, frame) =>
          typeof frame === 'string' ? writer.text(from, frame) : (this.#lastLine = writer.frame(from, frame)),
      },
    )
    return revisionOf(first) ? undefined : this.#client.handshake(this.#greeting)
  }
}
