/** Counts that stay small however many lines pass. */
import type { DecisionLine, EventLine } from '../journal/records.ts'
import { getOrCreate } from '../values.ts'
import { type Decision, rankOf } from '../words.ts'

export interface Contact {
  plugin: string
  host: string
  calls: number
  /** Some call to it was part of a red line. */
  flagged: boolean
}

const MAX_HOSTS = 500
const THE_REST = '(further hosts)'

/** The hosts that each plugin sent to or looked up. */
export class Contacts {
  readonly #plugins = new Map<string, Map<string, Contact>>()

  add({ plugin, kind, target, count, flagged = false }: EventLine): void {
    if (kind !== 'net.send' && kind !== 'dns.query') return
    const hosts = getOrCreate(this.#plugins, plugin, () => new Map())
    // Room is kept for those that matter, so that a flood of names cannot hide them.
    const host = hosts.has(target) || hosts.size < MAX_HOSTS * (flagged ? 2 : 1) ? target : THE_REST
    const contact = getOrCreate(hosts, host, () => ({ plugin, host, calls: 0, flagged: false }))
    contact.calls += count
    contact.flagged ||= flagged
  }

  /** Flagged ones first, then the busiest. */
  list(): Contact[] {
    return [...this.#plugins.values()]
      .flatMap(hosts => [...hosts.values()])
      .sort((a, b) => Number(b.flagged) - Number(a.flagged) || b.calls - a.calls)
  }
}

/** Decisions on tool calls that differ only in which call they were. */
export interface Ruled extends Pick<DecisionLine, 'tool' | 'owner' | 'phase' | 'decision' | 'enforced' | 'reason'> {
  rule: string
  /** It asked, and was then allowed to go on. */
  approved: boolean
  count: number
  time: number
  lastTime: number
}

export class Rulings {
  readonly counts: Record<Decision, number> = { allow: 0, warn: 0, require_approval: 0, block: 0 }
  readonly #groups = new Map<string, Ruled>()

  add({ tool, owner, phase, decision, enforced, rules, reason, approval, time }: DecisionLine): void {
    this.counts[decision]++
    if (decision === 'allow') return
    const rule = rules[0] ?? 'tool-call'
    const alike = { tool, owner, phase, decision, enforced, rule, approved: approval?.honoured ?? false }
    const group = getOrCreate(this.#groups, JSON.stringify(alike), () => ({
      ...alike,
      reason,
      count: 0,
      time,
      lastTime: time,
    }))
    group.count++
    group.time = Math.min(group.time, time)
    group.lastTime = Math.max(group.lastTime, time)
  }

  /** All but `allow`: the strictest first, then the commonest. */
  list(): Ruled[] {
    return [...this.#groups.values()].sort((a, b) => rankOf(b.decision) - rankOf(a.decision) || b.count - a.count)
  }
}

export interface Slice {
  time: number
  calls: number
  /** Those of them that were flagged or blocked. */
  marked: number
}

const MAX_SLICES = 1024

/** Calls over time, in slices that widen as the period grows. */
export class Timeline {
  #width = 1
  #slices = new Map<number, Slice>()

  add(time: number, calls: number, marked: number): void {
    const index = Math.floor(time / this.#width)
    const slice = this.#slices.get(index)
    if (slice) {
      slice.calls += calls
      slice.marked += marked
    } else if (this.#slices.set(index, { time, calls, marked }).size > MAX_SLICES) {
      const narrow = this.#slices.values()
      this.#slices = new Map()
      this.#width *= 2
      for (const each of narrow) this.add(each.time, each.calls, each.marked)
    }
  }

  /** The period in equal parts. */
  parts(from: number, to: number, count: number): Slice[] {
    const width = (to + 1 - from) / count
    const parts = Array.from({ length: count }, (_, at) => ({
      time: Math.ceil(from + at * width),
      calls: 0,
      marked: 0,
    }))
    for (const { time, calls, marked } of this.#slices.values()) {
      const part = parts[Math.min(Math.floor((time - from) / width), count - 1)] as Slice
      part.calls += calls
      part.marked += marked
    }
    return parts
  }
}
