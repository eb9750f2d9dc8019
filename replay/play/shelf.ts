import { attempt } from '../../evidence/disk.ts'
import { dig, getOrCreate } from '../../evidence/values.ts'
import { type Exchange, isUnanswered } from '../cassette/exchanges.ts'
import type { Cassette } from '../cassette/reader.ts'
import type { IgnoredPaths } from '../differences.ts'
import { mapStrings } from '../json.ts'
import { isRequest, type Notice, titleOf } from '../rpc.ts'
import { Redactor } from '../secrets/redactor.ts'
import { type Call, callOf, isRepeatable, keyOf, pathsBetween } from './call.ts'
import type { Miss } from './miss.ts'
import { likestTitle, Neighbours, type Repeats } from './nearest.ts'

export interface Hit {
  exchange: Exchange
  /** `redacted`: equal once its secrets were swapped for their placeholders. */
  match: 'exact' | 'redacted'
  /** The nth asking of a request that was recorded `recorded` times. */
  occurrence: number
  recorded: number
}

export interface Matching {
  ignored: IgnoredPaths
  /** Once a request's answers are used up, give the last again. */
  allowRepeats?: boolean
}

/** A cassette's recordings, by request. Each is given out once, and only for a request that equals it. */
export class Shelf {
  readonly redactor: Redactor
  readonly #matching: Matching
  readonly #byKey = new Map<string, Repeats>()
  readonly #byTitle = new Map<string, Repeats[]>()
  readonly #neighbours = new Map<string, Neighbours>()
  /** How often each list has been begun. */
  readonly #walks = new Map<string, number>()

  constructor(cassette: Cassette, matching: Matching) {
    this.redactor = new Redactor(cassette.salt)
    this.#matching = matching
    for (const exchange of cassette.exchanges) {
      if (exchange.turnedAway) continue
      const call = callOf(exchange.request, matching.ignored)
      // What is nested too deeply for a key could not be asked for either.
      const key = attempt(() => keyOf(call))
      if (key === undefined) continue
      const known = this.#byKey.get(key)
      if (known) known.recordings.push(exchange)
      else {
        const repeats = { recordings: [exchange], asked: 0 }
        this.#byKey.set(key, repeats)
        getOrCreate(this.#byTitle, call.title, () => []).push(repeats)
      }
    }
  }

  /** @throws UserError if the request is nested too deeply. */
  take(request: Notice): Hit | Miss {
    const call = callOf(request, this.#matching.ignored)
    let match: Hit['match'] = 'exact'
    let usedUp: [Repeats, Hit['match']] | undefined
    for (const spelling of this.#spellingsOf(request, call)) {
      const repeats = this.#byKey.get(keyOf(spelling))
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

  /** The requests that were never asked for, other than those which a client may leave out. */
  unplayed(): Exchange[] {
    return [...this.#byKey.values()]
      .flatMap(({ recordings, asked }) => recordings.slice(asked))
      .filter(({ request }) => isRequest(request) && request.method !== 'ping' && !isRepeatable(request.method))
      .sort((a, b) => a.line - b.line)
  }

  /** The request as it came; as a recorder would store it now; and as one did that knew secrets which we do not. */
  *#spellingsOf(request: Notice, call: Call): Generator<Call> {
    yield call
    yield callOf(this.redactor.redact(request), this.#matching.ignored)
    const { redactedTexts } = this.#neighboursOf(call.title) ?? {}
    if (redactedTexts?.size) yield mapStrings(call, text => this.#asRecorded(text, redactedTexts))
  }

  #asRecorded(text: string, redactedTexts: Iterable<string>): string {
    for (const redacted of redactedTexts) {
      const secrets = this.redactor.placeholders.secretsBehind(redacted, text)
      for (const secret of secrets ?? []) this.redactor.learn(secret)
      if (secrets) return redacted
    }
    return text
  }

  #whyNotAgain({ method, params }: Notice, { asked, recordings }: Repeats): Miss['reason'] | undefined {
    if (!isRepeatable(method)) return this.#matching.allowRepeats ? undefined : 'used-up'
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
    if (isUnanswered(exchange)) return { ...this.#missAt(exchange, titleOf(request)), reason: 'unanswered' }
    return { exchange, match, occurrence: repeats.asked, recorded: recordings.length }
  }

  #missAt({ line, request }: Exchange, title: string): Omit<Miss, 'reason'> {
    return { title, nearest: { line, title: titleOf(request) } }
  }

  readonly #callOf = ({ recordings }: Repeats): Call => callOf(recordings[0]!.request, this.#matching.ignored)

  #neighboursOf(title: string): Neighbours | undefined {
    const all = this.#byTitle.get(title)
    return all && getOrCreate(this.#neighbours, title, () => new Neighbours(all, this.#callOf))
  }

  #nearestTo(call: Call): Miss {
    const { title } = call
    const [best] = (this.#neighboursOf(title)?.candidatesFor(call) ?? [])
      .map(repeats => ({ repeats, paths: pathsBetween(this.#callOf(repeats), call, this.redactor.placeholders.fits) }))
      .sort((a, b) => a.paths.length - b.paths.length)
    if (best) {
      const { recordings, asked } = best.repeats
      return { ...this.#missAt(recordings[asked] ?? recordings[0]!, title), reason: 'different', paths: best.paths }
    }
    const likest = this.#byTitle.get(likestTitle(title, this.#byTitle.keys()) ?? '')?.[0]?.recordings[0]
    return { ...(likest ? this.#missAt(likest, title) : { title }), reason: 'unrecorded' }
  }
}
