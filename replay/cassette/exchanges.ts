/** Groups a cassette's frames: each of the client's messages, with what the server did about it. */
import { dig } from '../../evidence/values.ts'
import {
  cancelledBy,
  ERROR_CODES,
  isNotice,
  isRequest,
  type Message,
  type Notice,
  PROGRESS,
  progressTokenOf,
} from '../rpc.ts'
import { subscriptionOf } from '../stateless.ts'
import type { Entry, Problem } from './format.ts'

/** The cassette that is being read. */
export interface Source {
  problems: Problem[]
  entryAt(line: number): { t: number; frame: Message }
  begin(exchange: Exchange, request: Notice): void
}

const TURNED_AWAY = new Set([301, 302, 303, 307, 308, 401, 403, 404, 407])

/** Holds little but line numbers. Keeping the frames would double a replay's start, in collecting garbage alone. */
export class Exchange {
  readonly line: number
  readonly method: string
  /** Otherwise it is a notification. */
  readonly isRequest: boolean
  /** The lines that belong to it, in order: the server's messages, its answer, and the client's replies. */
  steps: number[] = []
  answer: number | undefined
  /** The line where the client withdrew it. */
  cancelled: number | undefined
  /** HTTP answered with a redirect, or a demand to log in or start again. That says nothing about the server's tools. */
  turnedAway = false
  readonly #source: Source

  constructor(line: number, request: Notice, source: Source) {
    this.line = line
    this.method = request.method
    this.isRequest = isRequest(request)
    this.#source = source
  }

  /** Read from the cassette each time. */
  get request(): Notice {
    return this.#source.entryAt(this.line).frame as Notice
  }

  get t(): number {
    return this.#source.entryAt(this.line).t
  }

  /** A subscription is answered only when it ends. */
  get isOpenEnded(): boolean {
    return this.cancelled !== undefined || this.method === 'subscriptions/listen'
  }

  get isUnanswered(): boolean {
    return this.isRequest && this.answer === undefined && !this.isOpenEnded
  }
}

/** One session's frames. */
export class Conversation {
  readonly #source: Source
  readonly #open = new Map<unknown, Exchange>()
  readonly #byProgressToken = new Map<unknown, Exchange>()
  /** By the id of a request that the server made. */
  readonly #asked = new Map<unknown, Exchange>()
  readonly #calls: Exchange[] = []
  #latest: Exchange | undefined
  /** What a server says before its client has spoken. */
  readonly #early: number[] = []

  constructor(source: Source) {
    this.#source = source
  }

  add(entry: Entry, frame: Message, line: number): void {
    if (entry.from === 'client') {
      if (isNotice(frame)) this.#begin(frame, line)
      else this.#asked.get(frame.id)?.steps.push(line)
    } else if (isNotice(frame)) {
      const cause = this.#causeOf(frame, entry)
      ;(cause?.steps ?? this.#early).push(line)
      if (cause && isRequest(frame)) this.#asked.set(frame.id, cause)
    } else if (frame.id != null) this.#answer(frame, entry, line)
  }

  #begin(request: Notice, line: number): void {
    const withdrawn = cancelledBy(request)
    if (withdrawn !== undefined) {
      const exchange = this.#open.get(withdrawn)
      if (exchange) exchange.cancelled = line
      return
    }
    const exchange = new Exchange(line, request, this.#source)
    if (this.#early.length > 0) exchange.steps = this.#early.splice(0)
    this.#source.begin(exchange, request)
    // A replay's client need not ping, so nothing may hang on one.
    if (request.method !== 'ping') this.#latest = exchange
    if (!isRequest(request)) return
    this.#open.set(request.id, exchange)
    if (request.method === 'tools/call') this.#calls.push(exchange)
    const token = progressTokenOf(request)
    if (token !== undefined) this.#byProgressToken.set(token, exchange)
  }

  #answer({ id, error }: Message, { status = 0 }: Entry, line: number): void {
    const exchange = this.#open.get(id)
    if (!exchange) {
      this.#source.problems.push({
        line,
        kind: 'damaged',
        message: 'answers a request that the cassette does not hold',
      })
      return
    }
    this.#open.delete(id)
    if (this.#calls.at(-1) === exchange) this.#calls.pop()
    // A push would reserve room for sixteen more.
    exchange.steps = exchange.steps.concat(line)
    exchange.answer = line
    // A stateless server gives 404 for a method that it lacks, which is an answer.
    exchange.turnedAway = TURNED_AWAY.has(status) && dig(error, 'code') !== ERROR_CODES.noMethod
    if (exchange.method !== 'ping') this.#latest = exchange
  }

  /** Stdio does not say why a server speaks. The newest running tool call is the likeliest cause, then the last event. */
  #causeOf(notice: Notice, { during }: Entry): Exchange | undefined {
    const { method, params } = notice
    const named =
      method === PROGRESS
        ? this.#byProgressToken.get(dig(params, 'progressToken'))
        : this.#open.get(subscriptionOf(notice) ?? during)
    if (named) return named
    for (let call = this.#calls.at(-1); call && !call.isUnanswered; call = this.#calls.at(-1)) this.#calls.pop()
    return this.#calls.at(-1) ?? this.#latest
  }
}
