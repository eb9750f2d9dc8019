/** Notices unusual amounts of the model's network traffic. Amounts prove nothing, so these rules only inform. */
import type { ToolRuleId } from '../../evidence/tool-rules.ts'
import type { Concern } from './concerns.ts'

const MINUTE = 60_000
const MIB = 1024 * 1024
const MAX_KEPT = 2000

export interface Moment {
  /** Milliseconds on a clock that never steps. */
  time: number
  /** Local. */
  hour: number
}

export interface Request {
  /** The same for identical calls. */
  identity: string
  domain: string | undefined
  /** The names of the secrets that it carries. */
  secrets: readonly string[]
}

export interface Response {
  bytes: number
  failed: boolean
}

/** What happened in the last so many milliseconds. */
class Recent<Item> {
  readonly #span: number
  #entries: { time: number; item: Item }[] = []

  constructor(span: number) {
    this.#span = span
  }

  add(time: number, items: readonly Item[]): Item[] {
    const kept = this.#entries.filter(entry => time - entry.time < this.#span)
    this.#entries = [...kept, ...items.map(item => ({ time, item }))].slice(-MAX_KEPT)
    return this.#entries.map(({ item }) => item)
  }
}

const informing = (rules: [ToolRuleId, boolean, string][]): Concern[] =>
  rules.flatMap(([rule, holds, reason]) => (holds ? { rule, decision: 'warn' as const, reason } : []))

export class Traffic {
  readonly #requests = new Recent<Request>(MINUTE)
  readonly #calls = new Recent<string>(MINUTE)
  readonly #logins = new Recent<Request>(10 * MINUTE)
  readonly #sizes = new Recent<number>(10 * MINUTE)
  readonly #failures = new Recent<true>(MINUTE)

  /** Takes in the requests of one call. */
  sent(requests: readonly Request[], { time, hour }: Moment): Concern[] {
    const [first] = requests
    if (!first) return []
    const rate = this.#requests.add(time, requests).length
    const repeats = this.#calls.add(time, [first.identity]).filter(identity => identity === first.identity).length
    const logins = this.#logins.add(
      time,
      requests.filter(({ secrets }) => secrets.length > 0),
    )
    const domainsOf = (secret: string): number =>
      new Set(logins.flatMap(({ secrets, domain }) => (secrets.includes(secret) ? (domain ?? []) : []))).size
    const isSpread = [...new Set(requests.flatMap(({ secrets }) => secrets))].some(secret => domainsOf(secret) > 10)
    return informing([
      ['traffic/credential-spread', isSpread, 'One credential went to over 10 domains in 10 minutes.'],
      ['traffic/rate', rate > 100, 'Over 100 requests were made in a minute.'],
      ['traffic/night', rate > 20 && hour < 6, 'Over 20 requests were made in a minute, at night.'],
      ['traffic/repeat', repeats >= 5, 'The same request was made 5 times in a minute.'],
    ])
  }

  received({ bytes, failed }: Response, { time }: Moment): Concern[] {
    const total = this.#sizes.add(time, [bytes]).reduce((sum, size) => sum + size, 0)
    return informing([
      ['traffic/volume', bytes > 10 * MIB || total > 100 * MIB, 'Over 10 MiB came at once, or 100 MiB in 10 minutes.'],
      ['traffic/failures', failed && this.#failures.add(time, [true]).length >= 5, '5 requests failed in a minute.'],
    ])
  }
}
