import { dig } from '../../evidence/values.ts'
import type { Exchange } from '../cassette/exchanges.ts'
import { mapStrings } from '../json.ts'
import { DISCOVER, isHandshake, type Notice, titleOf } from '../rpc.ts'
import { Redactor } from '../secrets/redactor.ts'
import { type Call, isRepeatable, pathsBetween } from './call.ts'
import type { Catalogue, Repeats } from './catalogue.ts'
import type { Miss } from './miss.ts'
import { likestTitle, Neighbours } from './nearest.ts'

export interface Hit {
  exchange: Exchange
  /** `redacted`: equal once its secrets were swapped for their placeholders. */
  match: 'exact' | 'redacted'
  /** The nth asking of a request that was recorded `recorded` times. */
  occurrence: number
  recorded: number
}

/** A cassette's recordings, by request. Each is given out once, and only for a request that equals it. */
export class Shelf {
  readonly redactor: Redactor
  /** What has been given out. */
  readonly played = new Set<Exchange>()
  readonly #catalogue: Catalogue
  readonly #allowRepeats: boolean
  readonly #neighbours = new Map<string, Neighbours>()
  /** How often each list has been begun. */
  readonly #walks = new Map<string, number>()

  /** With `allowRepeats`, a request whose answers are used up gets the last again. */
  constructor(catalogue: Catalogue, salt: string, allowRepeats = false) {
    this.redactor = new Redactor(salt)
    this.#catalogue = catalogue
    this.#allowRepeats = allowRepeats
  }

  /** @throws UserError if the request is nested too deeply. */
  take(request: Notice): Hit | Miss {
    const call = this.#catalogue.callOf({ request })
    let match: Hit['match'] = 'exact'
    let usedUp: [Repeats, Hit['match']] | undefined
    for (const spelling of this.#spellingsOf(request, call)) {
      const repeats = this.#catalogue.find(spelling)
      if (repeats && repeats.asked < repeats.recordings.length) return this.#give(request, repeats, match)
      if (repeats) usedUp = [repeats, match]
      match = 'redacted'
    }
    if (!usedUp) return this.#nearestTo(call)
    const refusal = this.#whyNotAgain(request, usedUp[0])
    const { recordings } = usedUp[0]
    if (!refusal) return this.#give(request, ...usedUp)
    return { ...this.#missAt(recordings.at(-1)!, call.title), reason: refusal, recorded: recordings.length }
  }

  /** A client may try both kinds of handshake. The kind that the recorded server did not use is refused, and is no miss. */
  isOtherHandshake({ method }: Notice): boolean {
    const has = (title: string): boolean => this.#catalogue.withTitle(title).length > 0
    return isHandshake(method) && !has(method) && has(method === DISCOVER ? 'initialize' : DISCOVER)
  }

  /** The requests that were never asked for, other than those which a client may leave out. */
  unplayed(): Exchange[] {
    return [...this.#catalogue.titles()]
      .flatMap(title => this.#catalogue.withTitle(title))
      .filter(each => each.isRequest && each.method !== 'ping' && !isRepeatable(each.method) && !this.played.has(each))
      .sort((a, b) => a.line - b.line)
  }

  /** The request as it came; as a recorder would store it now; and as one did that knew secrets which we do not. */
  *#spellingsOf(request: Notice, call: Call): Generator<Call> {
    yield call
    yield this.#catalogue.callOf({ request: this.redactor.redact(request) })
    const { redactedTexts } = this.#neighboursOf(call.title) ?? {}
    if (redactedTexts?.size) yield mapStrings(call, text => this.#asRecorded(text, redactedTexts))
  }

  #asRecorded(text: string, redactedTexts: ReadonlySet<string>): string {
    const whole = this.redactor.placeholders.of(text)
    if (redactedTexts.has(whole)) return whole
    for (const redacted of redactedTexts) {
      const secrets = this.redactor.placeholders.secretsBehind(redacted, text)
      for (const secret of secrets ?? []) this.redactor.learn(secret)
      if (secrets) return redacted
    }
    return text
  }

  #whyNotAgain({ method, params }: Notice, { asked, recordings }: Repeats): Miss['reason'] | undefined {
    if (!isRepeatable(method)) return this.#allowRepeats ? undefined : 'used-up'
    // One walk through a list needs each page once.
    const isLoop = dig(params, 'cursor') != null && asked >= (this.#walks.get(method) ?? 0) * recordings.length
    return isLoop ? 'cursor-loop' : undefined
  }

  #give(request: Notice, repeats: Repeats, match: Hit['match']): Hit | Miss {
    const { method, params } = request
    if (isRepeatable(method) && dig(params, 'cursor') == null)
      this.#walks.set(method, (this.#walks.get(method) ?? 0) + 1)
    const { recordings } = repeats
    const exchange = recordings[repeats.asked++] ?? recordings.at(-1)!
    this.played.add(exchange)
    if (exchange.isUnanswered) return { ...this.#missAt(exchange, titleOf(request)), reason: 'unanswered' }
    return { exchange, match, occurrence: repeats.asked, recorded: recordings.length }
  }

  #missAt({ line, request }: Exchange, title: string): Omit<Miss, 'reason'> {
    return { title, nearest: { line, title: titleOf(request) } }
  }

  #neighboursOf(title: string): Neighbours | undefined {
    const all = this.#neighbours.has(title) ? [] : this.#catalogue.withTitle(title)
    if (all.length > 0) this.#neighbours.set(title, new Neighbours(all, this.#catalogue.callOf))
    return this.#neighbours.get(title)
  }

  #nearestTo(call: Call): Miss {
    const { title } = call
    const { callOf } = this.#catalogue
    const [best] = (this.#neighboursOf(title)?.candidatesFor(call, this.played) ?? [])
      .map(exchange => ({ exchange, paths: pathsBetween(callOf(exchange), call, this.redactor.placeholders.fits) }))
      .sort((a, b) => a.paths.length - b.paths.length)
    if (best) return { ...this.#missAt(best.exchange, title), reason: 'different', paths: best.paths }
    const [likest] = this.#catalogue.withTitle(likestTitle(title, this.#catalogue.titles()) ?? '')
    return { ...(likest ? this.#missAt(likest, title) : { title }), reason: 'unrecorded' }
  }
}
