/** What only a miss needs. Each index is built at the first miss, after which the work no longer grows with the cassette. */
import { getOrCreate } from '../../evidence/values.ts'
import type { Exchange } from '../cassette/exchanges.ts'
import { leavesOf, roughHash } from '../json.ts'
import { holdsPlaceholder } from '../secrets/placeholders.ts'
import type { Call } from './call.ts'

const CANDIDATES_PER_VALUE = 8
const MAX_CANDIDATES = 100

/** Each value with its place, and the places alone: a call may differ from its recording in every value. */
function marksOf({ subject, rest }: Call): [string, unknown][] {
  const leaves = [...leavesOf(subject), ...leavesOf(rest, '/..')]
  return [
    ...leaves,
    [
      leaves
        .map(([pointer]) => pointer)
        .sort()
        .join(),
      undefined,
    ],
  ]
}

/** The recordings of one tool or method. */
export class Neighbours {
  /** The strings among them that hold placeholders. */
  readonly redactedTexts = new Set<string>()
  readonly #all: readonly Exchange[]
  readonly #byValue = new Map<number, Exchange[]>()
  #due = 0

  constructor(all: readonly Exchange[], callOf: (exchange: Exchange) => Call) {
    this.#all = all
    for (const exchange of all) {
      for (const mark of marksOf(callOf(exchange))) {
        const sharers = getOrCreate(this.#byValue, roughHash(mark), () => [])
        if (sharers.length <= CANDIDATES_PER_VALUE) sharers.push(exchange)
        if (typeof mark[1] === 'string' && holdsPlaceholder(mark[1])) this.redactedTexts.add(mark[1])
      }
    }
  }

  /** The recording that was due next, then those that share the call's rarest values, then any. */
  candidatesFor(call: Call, played: ReadonlySet<Exchange>): Exchange[] {
    while (this.#due < this.#all.length - 1 && played.has(this.#all[this.#due]!)) this.#due++
    const sharers = marksOf(call)
      .map(mark => this.#byValue.get(roughHash(mark)) ?? [])
      .sort((a, b) => a.length - b.length)
    const ranked = [this.#all[this.#due]!, ...sharers.flat(), ...this.#all.slice(0, MAX_CANDIDATES)]
    return [...new Set(ranked)].slice(0, MAX_CANDIDATES)
  }
}

const pairsOf = (text: string): Set<string> =>
  new Set(Array.from(text.slice(1, 200), (_, at) => text.slice(at, at + 2)))

/** The title that has the largest share of its letter pairs in common with `title`. */
export function likestTitle(title: string, titles: Iterable<string>): string | undefined {
  const wanted = pairsOf(title)
  let best: { title?: string; share: number } = { share: 0 }
  for (const each of titles) {
    const pairs = pairsOf(each)
    const share = [...pairs].filter(pair => wanted.has(pair)).length / (pairs.size + wanted.size)
    if (share > best.share) best = { title: each, share }
  }
  return best.title
}
