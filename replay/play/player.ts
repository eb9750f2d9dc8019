/** Answers one client from a cassette. It has no way to reach a server. */
import { attempt } from '../../evidence/disk.ts'
import { UserError } from '../../evidence/words.ts'
import {
  cancelledBy,
  ERROR_CODES,
  failure,
  isNotice,
  isRequest,
  type Message,
  type Notice,
  type Request,
  type Send,
  success,
  titleOf,
} from '../rpc.ts'
import { type Fault, faultFor } from './faults.ts'
import { explainMiss, type Miss } from './miss.ts'
import { Performance, type Staging } from './performance.ts'
import { Questions } from './questions.ts'
import type { Hit, Shelf } from './shelf.ts'

export interface Playback extends Omit<Staging, 'placeholders'> {
  shelf: Shelf
  faults: readonly Fault[]
  onHit(request: Request, hit: Hit): void
  /** The miss is redacted. */
  onMiss(request: Request, miss: Miss): void
}

/** The way back to the client for one request. */
export interface Channel {
  send: Send
  /** Sends text that is no message. */
  garble(text: string): void
  disconnect(): void
}

/** Where a replay that may go live hands what it cannot answer. */
export interface Fallback {
  /** Sees each of the client's requests and notifications. */
  observe(message: Notice): void
  answer(request: Request, send: Send): Promise<void>
  /** Gives the open requests a short while to be `answered`. */
  close(answered: Promise<unknown>): Promise<void>
}

export class Player {
  readonly questions = new Questions()
  fallback: Fallback | undefined
  readonly #playback: Playback
  readonly #staging: Staging
  readonly #push: Send
  readonly #running = new Map<unknown, Performance>()

  /** `push` carries what the server says outside any request. */
  constructor(playback: Playback, push: Send) {
    this.#playback = playback
    this.#staging = { ...playback, placeholders: playback.shelf.redactor.placeholders }
    this.#push = push
  }

  /** Settles once a request is answered or withdrawn, or would have to wait for a client that has hung up. */
  async receive(message: Message, channel: Channel): Promise<void> {
    if (!isNotice(message)) return this.questions.answered(message)
    this.fallback?.observe(message)
    if (!isRequest(message)) return this.#notice(message)
    const performance = this.#performanceFor(message)
    this.#running.set(message.id, performance)
    try {
      await this.#serve(message, channel, performance)
    } catch (error) {
      if (!(error instanceof UserError || error instanceof RangeError)) throw error
      this.#report(message, { reason: 'unreadable', title: titleOf(message) }, channel.send)
    } finally {
      this.#running.delete(message.id)
    }
  }

  stop(): void {
    this.questions.hangUp()
    for (const performance of this.#running.values()) performance.withdraw()
  }

  #performanceFor(request: Notice): Performance {
    return new Performance(request, this.#staging, this.questions, this.#push)
  }

  /** A notification is owed no answer, so an unknown one is no miss. */
  #notice(notice: Notice): void {
    const withdrawn = cancelledBy(notice)
    if (withdrawn !== undefined) return this.#running.get(withdrawn)?.withdraw()
    const found = attempt(() => this.#playback.shelf.take(notice))
    if (found && 'exchange' in found)
      this.#performanceFor(notice)
        .play(found.exchange, this.#push)
        .catch(() => {})
  }

  async #serve(request: Request, channel: Channel, performance: Performance): Promise<void> {
    const { shelf, faults, onHit } = this.#playback
    const fault = faultFor(faults, request)
    if (fault?.kind === 'delay') await performance.pause(fault.delayMs)
    else if (fault) return inflict(fault, request, channel, performance)
    if (request.method === 'ping') return channel.send(success(request.id, {}))

    const found = shelf.take(request)
    if ('exchange' in found) {
      onHit(request, found)
      const miss = await performance.play(found.exchange, channel.send)
      if (miss) this.#report(request, miss, channel.send)
    } else if (shelf.isOtherHandshake(request))
      channel.send(failure(request.id, ERROR_CODES.noMethod, 'Method not found'))
    else if (this.fallback && found.reason !== 'cursor-loop') await this.fallback.answer(request, channel.send)
    else this.#report(request, found, channel.send)
  }

  #report(request: Request, unredacted: Miss, send: Send): void {
    const miss = this.#playback.shelf.redactor.redact(unredacted)
    this.#playback.onMiss(request, miss)
    send(failure(request.id, ERROR_CODES.miss, `Replay miss: ${explainMiss(miss)}`, miss))
  }
}

/** A fault uses no recording up, so that a client's second try finds it. */
async function inflict({ kind }: Fault, { id }: Request, channel: Channel, performance: Performance): Promise<void> {
  if (kind === 'error') channel.send(failure(id, ERROR_CODES.internal, 'Injected fault'))
  else if (kind === 'garbage') channel.garble('{"jsonrpc":"2.0","injected fault')
  else if (kind === 'disconnect') channel.disconnect()
  else await performance.keepSilent()
}
