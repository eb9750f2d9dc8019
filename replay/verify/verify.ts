/** Really sends a cassette's requests again, one at a time, and compares the answers. */
import { clip } from '../../evidence/text.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Exchange } from '../cassette/exchanges.ts'
import type { Cassette } from '../cassette/reader.ts'
import { type Client, type ClientOptions, NoAnswer } from '../client.ts'
import type { IgnoredPaths } from '../differences.ts'
import { stringifyExact } from '../json.ts'
import { isFailure, isRequest, type Message, nameIn, type Request, titleOf } from '../rpc.ts'
import { holdsPlaceholder } from '../secrets/placeholders.ts'
import type { Redactor } from '../secrets/redactor.ts'
import { Volatiles } from './volatile.ts'

export interface Verification {
  line: number
  title: string
  /** `flipped` is an error for a result or the reverse, and `missing` no answer at all. */
  status: 'match' | 'allowed' | 'changed' | 'flipped' | 'missing' | 'skipped'
  reason?: string
  /** The first 20. The values are redacted JSON, and may be clipped. */
  differences?: { pointer: string; recorded?: string; live?: string; allowed: boolean }[]
}

export interface VerifyOptions {
  redactor: Redactor
  connect(onRequest: ClientOptions['onRequest']): Promise<Client>
  ignored: IgnoredPaths
  /** Changes here are reported, and do not fail. */
  allowed: IgnoredPaths
  /** Tools that are not to be called. */
  isLeftOut(tool: string): boolean
  strict: boolean
}

const MAX_DIFFERENCES = 20
const MAX_VALUE = 200
const UNKNOWN_SECRET = 'It holds a secret that this run does not know. Name its variable with --secret-env.'

const shown = (value: unknown): string | undefined =>
  value === undefined ? value : clip(stringifyExact(value), MAX_VALUE)
const contentOf = ({ result, error }: Message): unknown => (error == null ? result : { error })

export class Verifier {
  /** The live answers that differ, by the line of the recorded one. */
  readonly updates = new Map<number, Message>()
  readonly #cassette: Cassette
  readonly #options: VerifyOptions
  readonly #volatiles: Volatiles
  /** The client's recorded replies, by the method that they answer. */
  readonly #replies = new Map<string, Message[]>()
  #client: Client | undefined

  constructor(cassette: Cassette, options: VerifyOptions) {
    this.#cassette = cassette
    this.#options = options
    this.#volatiles = new Volatiles(options.redactor.placeholders, options.strict)
  }

  async *run(): AsyncGenerator<Verification> {
    try {
      for (const exchange of this.#cassette.exchanges) {
        const { request, line, answer, turnedAway } = exchange
        const isLeftOut = request.method === 'tools/call' && this.#options.isLeftOut(nameIn(request) ?? '')
        if (turnedAway || isLeftOut) continue
        this.#expectQuestions(exchange)
        // A `tools/call` with no id is no notification, though a careless server would run it.
        if (!isRequest(request)) {
          if (request.method.startsWith('notifications/')) this.#client?.send(this.#volatiles.updated(request))
        } else if (answer !== undefined) {
          const title = this.#options.redactor.redact(titleOf(request))
          yield { line, title: clip(title, MAX_VALUE), ...(await this.#verify(request, answer)) }
        }
      }
    } finally {
      await this.#client?.close()
    }
  }

  #expectQuestions({ steps, answer }: Exchange): void {
    const asked = new Map<unknown, string>()
    const replies = new Map<string, Message[]>()
    for (const { from, frame } of steps.filter(line => line !== answer).map(line => this.#cassette.entryAt(line))) {
      const method = asked.get(frame.id)
      if (from === 'server' && isRequest(frame)) asked.set(frame.id, frame.method)
      else if (from === 'client' && method) getOrCreate(replies, method, () => []).push(frame)
    }
    for (const [method, frames] of replies) this.#replies.set(method, frames)
  }

  readonly #replyTo = ({ method }: Request): Message | undefined => {
    const replies = this.#replies.get(method) ?? []
    return this.#volatiles.updated(replies.length > 1 ? replies.shift() : replies[0])
  }

  async #verify(request: Request, answerLine: number): Promise<Omit<Verification, 'line' | 'title'>> {
    const { redactor, connect } = this.#options
    const params = this.#volatiles.updated(request.params)
    if (holdsPlaceholder(stringifyExact(params ?? null))) return { status: 'skipped', reason: UNKNOWN_SECRET }
    // Each recorded session gets a fresh server, as it did then.
    if (request.method === 'initialize' || !this.#client) {
      await this.#client?.close()
      this.#client = await connect(this.#replyTo)
    }
    let live: Message
    try {
      live = redactor.redact([params, await this.#client.request(request.method, params)] as const)[1]
    } catch (error) {
      if (error instanceof NoAnswer) return { status: 'missing', reason: redactor.redact(error.message) }
      throw error
    }
    const recorded = redactor.redact(this.#cassette.entryAt(answerLine).frame)
    const outcome = this.#compare(recorded, live, nameIn(request))
    if (outcome.status !== 'match') this.updates.set(answerLine, { ...live, id: recorded.id })
    return outcome
  }

  #compare(recorded: Message, live: Message, name: string | undefined): Pick<Verification, 'status' | 'differences'> {
    const differences: Verification['differences'] = []
    let status: Verification['status'] = 'match'
    for (const { pointer, before, after } of this.#volatiles.between(contentOf(recorded), contentOf(live))) {
      if (/^\/_meta(?:\/|$)/.test(pointer) || this.#options.ignored.covers(pointer, name)) continue
      // A new release is no fault in itself.
      const allowed = pointer === '/serverInfo/version' || this.#options.allowed.covers(pointer, name)
      if (status !== 'changed') status = allowed ? 'allowed' : 'changed'
      if (differences.length < MAX_DIFFERENCES)
        differences.push({ pointer: clip(pointer, MAX_VALUE), recorded: shown(before), live: shown(after), allowed })
    }
    return { status: isFailure(recorded) === isFailure(live) ? status : 'flipped', differences }
  }
}
