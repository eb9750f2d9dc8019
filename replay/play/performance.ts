import { dig } from '../../evidence/values.ts'
import type { Exchange } from '../cassette/exchanges.ts'
import type { Cassette } from '../cassette/reader.ts'
import { differences, firstOf, type IgnoredPaths } from '../differences.ts'
import { mapStrings } from '../json.ts'
import { isRequest, type Message, nameIn, type Notice, PROGRESS, progressTokenOf, type Send, titleOf } from '../rpc.ts'
import type { Placeholders } from '../secrets/placeholders.ts'
import { inSubscription } from '../stateless.ts'
import { within } from '../../evidence/waiting.ts'
import { MAX_PATHS } from './call.ts'
import type { Miss } from './miss.ts'
import type { Questions } from './questions.ts'

export interface Staging {
  cassette: Cassette
  placeholders: Placeholders
  ignored: IgnoredPaths
  /** Recorded pauses are multiplied by this. 0 plays at once. */
  pace: number
  /** Put the secrets that the client has sent back into the answers. */
  restoreSecrets?: boolean
}

/** The SDK's client drops progress that it reads together with the answer, so the two are kept apart. */
const AFTER_PROGRESS_MS = 40
/** Replies to these tell of the client's surroundings, and are neither awaited nor compared. */
const INCIDENTAL = new Set(['ping', 'roots/list'])

/** One recording, played for one request. */
export class Performance {
  readonly #request: Notice
  readonly #staging: Staging
  readonly #questions: Questions
  readonly #push: Send
  /** By the recorded id of the server's request. */
  readonly #replies = new Map<unknown, Promise<Message | undefined>>()
  readonly #withdrawn: Promise<undefined>
  #withdraw: ((nothing: undefined) => void) | undefined
  #isWithdrawn = false
  #clock = 0

  constructor(request: Notice, staging: Staging, questions: Questions, push: Send) {
    this.#request = request
    this.#staging = staging
    this.#questions = questions
    this.#push = push
    this.#withdrawn = new Promise(resolve => (this.#withdraw = resolve))
  }

  withdraw(): void {
    this.#isWithdrawn = true
    this.#withdraw?.(undefined)
  }

  /** A client that has hung up gets the rest at once. */
  pause(ms: number): Promise<void> {
    return within(ms, this.keepSilent())
  }

  keepSilent(): Promise<undefined> {
    return Promise.race([this.#withdrawn, this.#questions.hungUp])
  }

  /** Settles with the answer. What the server said after it goes on by itself, outside the request. */
  async play(exchange: Exchange, send: Send): Promise<Miss | undefined> {
    const { steps, answer } = exchange
    const end = answer === undefined ? steps.length : steps.indexOf(answer) + 1
    if (this.#staging.pace > 0) this.#clock = exchange.t
    const miss = await this.#run(steps.slice(0, end), send, isRequest(this.#request))
    if (miss) return miss
    // Nobody is left to tell if one of these cannot be sent.
    if (end < steps.length) this.#run(steps.slice(end), this.#push, false).catch(() => {})
    return answer === undefined && exchange.isOpenEnded ? this.keepSilent() : undefined
  }

  async #run(steps: number[], send: Send, isStrict: boolean): Promise<Miss | undefined> {
    const { cassette, pace, restoreSecrets, placeholders } = this.#staging
    const token = progressTokenOf(this.#request)
    let leastPause = 0
    for (const line of steps) {
      const { t, from, frame: recorded } = cassette.entryAt(line)
      const recordedPause = (t - this.#clock) * pace
      this.#clock = t
      if (from === 'client') {
        const miss = isStrict ? await this.#hear(recorded, line) : undefined
        if (miss) return miss
        continue
      }
      const pause = Math.max(recordedPause, recorded.method === undefined ? leastPause : 0)
      if (pause >= 1) await this.pause(pause)
      if (this.#isWithdrawn) break
      const restored = restoreSecrets ? mapStrings(recorded, text => placeholders.restore(text)) : recorded
      const frame = inSubscription(restored, this.#request.id)
      if (isRequest(frame)) {
        const reply = this.#questions.ask(frame, send)
        if (!INCIDENTAL.has(frame.method)) this.#replies.set(frame.id, reply)
      } else if (frame.method === undefined) send({ ...frame, id: this.#request.id })
      else if (frame.method !== PROGRESS) send(frame)
      else if (token !== undefined) {
        send({ ...frame, params: { ...(frame.params as object), progressToken: token } })
        leastPause = AFTER_PROGRESS_MS
      }
    }
    return undefined
  }

  /** The recorded answer followed from the recorded reply, so another reply is a miss. */
  async #hear(recorded: Message, line: number): Promise<Miss | undefined> {
    const awaited = this.#replies.get(recorded.id)
    if (!awaited) return undefined
    const reply = await Promise.race([awaited, this.#withdrawn])
    if (!reply) return void this.withdraw()
    const { ignored, placeholders } = this.#staging
    const [before, after] = [recorded, reply].map(({ result, error }) => {
      const content = error == null ? { ...(result as object), _meta: undefined } : { error: dig(error, 'code') }
      return ignored.strip({ reply: content }, nameIn(this.#request))
    })
    const paths = firstOf(differences(before, after, placeholders.fits), MAX_PATHS).map(({ pointer }) => pointer)
    const title = titleOf(this.#request)
    return paths.length > 0 ? { reason: 'reply', title, nearest: { line, title }, paths } : undefined
  }
}
