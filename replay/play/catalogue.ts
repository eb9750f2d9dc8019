import { attempt } from '../../evidence/disk.ts'
import { getOrCreate, groupBy } from '../../evidence/values.ts'
import type { Exchange } from '../cassette/exchanges.ts'
import type { IgnoredPaths } from '../differences.ts'
import { roughHash } from '../json.ts'
import type { Notice } from '../rpc.ts'
import { type Call, callOf, keyOf } from './call.ts'

/** The recordings of one and the same request, in order. */
export interface Repeats {
  recordings: Exchange[]
  /** How often it has been asked. */
  asked: number
}

const playable = (exchanges: Exchange[] = []): Exchange[] => exchanges.filter(({ turnedAway }) => !turnedAway)
const hashOf = ({ title, subject, rest }: Call): number => roughHash([title, subject, rest])

/**
 * Finds a call's recordings in constant time. To start quickly it sorts them by a rough hash only, and spells out the
 * exact keys of a bucket when that is first asked for.
 */
export class Catalogue {
  readonly #byTitle = new Map<string, Exchange[]>()
  readonly #ignored: IgnoredPaths
  readonly #buckets = new Map<number, Exchange[]>()
  readonly #byKey = new Map<string, Repeats>()

  constructor(ignored: IgnoredPaths) {
    this.#ignored = ignored
  }

  readonly add = (exchange: Exchange, request: Notice): void => {
    const call = this.callOf({ request })
    // What is nested too deeply for a hash could not be asked for either.
    const hash = attempt(() => hashOf(call))
    if (hash === undefined) return
    if (!this.#buckets.get(hash)?.push(exchange)) this.#buckets.set(hash, [exchange])
    getOrCreate(this.#byTitle, call.title, () => []).push(exchange)
  }

  titles(): Iterable<string> {
    return this.#byTitle.keys()
  }

  /** In the order of their lines. */
  withTitle(title: string): Exchange[] {
    return playable(this.#byTitle.get(title))
  }

  readonly callOf = ({ request }: Pick<Exchange, 'request'>): Call => callOf(request, this.#ignored)

  /** @throws UserError if the call is nested too deeply. */
  find(call: Call): Repeats | undefined {
    const hash = hashOf(call)
    for (const [key, recordings] of groupBy(playable(this.#buckets.get(hash)), each => keyOf(this.callOf(each))))
      this.#byKey.set(key, { recordings, asked: 0 })
    this.#buckets.delete(hash)
    return this.#byKey.get(keyOf(call))
  }
}
