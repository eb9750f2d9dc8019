/** Groups a cassette's frames: each of the client's messages, with what the server did about it. */
import { dig } from '../../evidence/values.ts'
import { cancelledBy, isNotice, isRequest, type Message, type Notice, PROGRESS, progressTokenOf } from '../rpc.ts'
import type { Entry, Problem } from './format.ts'

export interface Exchange {
  line: number
  t: number
  /** A request, or a notification. */
  request: Notice
  /** The lines that belong to it, in order: the server's messages, its answer, and the client's replies. */
  steps: number[]
  answer: number | undefined
  /** The line where the client withdrew it. */
  cancelled: number | undefined
  /** HTTP turned it away with a redirect, or a demand to log in or start again. It says nothing about the server's tools. */
  turnedAway: boolean
}

const TURNED_AWAY = new Set([301, 302, 303, 307, 308, 401, 403, 404, 407])

/** A subscription is answered only when it ends. */
export const isOpenEnded = ({ request, cancelled }: Exchange): boolean =>
  cancelled !== undefined || request.method === 'subscriptions/listen'

export const isUnanswered = (exchange: Exchange): boolean =>
  isRequest(exchange.request) && exchange.answer === undefined && !isOpenEnded(exchange)

/** One session's frames. */
export class Conversation {
  readonly #exchanges: Exchange[]
  readonly #problems: Problem[]
  readonly #open = new Map<unknown, Exchange>()
  readonly #byProgressToken = new Map<unknown, Exchange>()
  /** By the id of a request that the server made. */
  readonly #asked = new Map<unknown, Exchange>()
  readonly #calls: Exchange[] = []
  #latest: Exchange | undefined
  /** What a server says before its client has spoken. */
  readonly #early: number[] = []

  constructor(exchanges: Exchange[], problems: Problem[]) {
    this.#exchanges = exchanges
    this.#problems = problems
  }

  add(entry: Entry, frame: Message, line: number): void {
    if (entry.from === 'client') {
      if (isNotice(frame)) this.#begin(frame, entry.t, line)
      else this.#asked.get(frame.id)?.steps.push(line)
    } else if (isNotice(frame)) {
      const cause = this.#causeOf(frame, entry)
      ;(cause?.steps ?? this.#early).push(line)
      if (cause && isRequest(frame)) this.#asked.set(frame.id, cause)
    } else if (frame.id != null) this.#answer(frame, entry, line)
  }

  #begin(request: Notice, t: number, line: number): void {
    const withdrawn = cancelledBy(request)
    if (withdrawn !== undefined) {
      const exchange = this.#open.get(withdrawn)
      if (exchange) exchange.cancelled = line
      return
    }
    const steps = this.#early.splice(0)
    const exchange: Exchange = { line, t, request, steps, answer: undefined, cancelled: undefined, turnedAway: false }
    this.#exchanges.push(exchange)
    // A replay's client need not ping, so nothing may hang on one.
    if (request.method !== 'ping') this.#latest = exchange
    if (!isRequest(request)) return
    this.#open.set(request.id, exchange)
    if (request.method === 'tools/call') this.#calls.push(exchange)
    const token = progressTokenOf(request)
    if (token !== undefined) this.#byProgressToken.set(token, exchange)
  }

  #answer({ id }: Message, { status = 0 }: Entry, line: number): void {
    const exchange = this.#open.get(id)
    if (!exchange) {
      this.#problems.push({ line, kind: 'damaged', message: 'answers a request that the cassette does not hold' })
      return
    }
    this.#open.delete(id)
    exchange.steps.push(line)
    exchange.answer = line
    exchange.turnedAway = TURNED_AWAY.has(status)
    if (exchange.request.method !== 'ping') this.#latest = exchange
  }

  /** Stdio does not say why a server speaks. The newest running tool call is the likeliest cause, then the last event. */
  #causeOf({ method, params }: Notice, { during }: Entry): Exchange | undefined {
    const named = method === PROGRESS ? this.#byProgressToken.get(dig(params, 'progressToken')) : this.#open.get(during)
    if (named) return named
    for (let call = this.#calls.at(-1); call && !isUnanswered(call); call = this.#calls.at(-1)) this.#calls.pop()
    return this.#calls.at(-1) ?? this.#latest
  }
}
