import { type Activity, isFileActivity } from '../evidence/activity.ts'
import type { Entry, EventLine } from '../evidence/journal/records.ts'
import { getOrCreate } from '../evidence/values.ts'

/** All that events have in common but for their targets. */
export type Series = Omit<Entry<EventLine>, 'time' | 'target' | 'count'>

/** An event, and the count of its repeats since it was last drained. Hooks raise `count` directly. */
export interface Slot {
  readonly series: Series
  readonly target: string
  time: number
  count: number
  drained: boolean
}

interface Index {
  series: Series
  slots: Map<string, Slot>
}

/** Each plugin has a budget for each lane, so that a flood of one sort sheds no other. */
export type Lane = 'read' | 'write' | 'other' | 'flagged'

interface Account {
  tokens: Record<Lane, number>
  refilledAt: number
  shed: number
}

export interface RingOptions {
  capacity: number
  /** How many distinct events a lane takes at once, and how many more each second. */
  burst: number
  perSecond: number
  now(): number
  /** An event waits to be drained. */
  onRecord(isNew: boolean): void
  /** No slot is free. The ring is emptied when this returns. */
  onFull(): void
}

export const RING_LIMITS = { capacity: 4096, burst: 10_000, perSecond: 100 }
const SHED_BETWEEN_REFILLS = 1024

/** Buffers events between flushes in a fixed number of slots, and folds repeats into a count. */
export class Ring {
  readonly #options: RingOptions
  /** In the order in which they first happened. */
  #slots: Slot[] = []
  readonly #indexes = new Map<string, Index>()
  #last: Index | undefined
  readonly #accounts = new Map<string, Account>()
  /** Rises whenever slots are dropped or drained; whoever holds a slot lets go of it then. */
  epoch = 0

  constructor(options: RingOptions) {
    this.#options = options
  }

  #accountOf(plugin: string): Account {
    return getOrCreate(this.#accounts, plugin, () => {
      const { burst, now } = this.#options
      return { tokens: { read: burst, write: burst, other: burst, flagged: burst }, refilledAt: now(), shed: 0 }
    })
  }

  #refill(account: Account): void {
    const { burst, perSecond, now } = this.#options
    const earned = Math.floor(((now() - account.refilledAt) * perSecond) / 1000)
    if (earned <= 0) return
    account.refilledAt = now()
    for (const lane of Object.keys(account.tokens) as Lane[])
      account.tokens[lane] = Math.min(burst, account.tokens[lane] + earned)
  }

  isExhausted(plugin: string, lane: Lane): boolean {
    return this.#accounts.get(plugin)?.tokens[lane] === 0
  }

  /** Counts a call that gets no event. */
  shed(plugin: string): void {
    const account = this.#accountOf(plugin)
    if (account.shed++ % SHED_BETWEEN_REFILLS !== 0) return
    this.#refill(account)
    this.#options.onRecord(false)
  }

  #indexOf(plugin: string, activity: Activity, flagged?: true, blocked?: true): Index {
    const { kind, op } = activity
    const port = 'destination' in activity ? activity.destination.port : undefined
    const program = kind === 'process.spawn' ? activity.program : undefined
    // Calls come in runs of one series, and comparing its fields is cheaper than building its key.
    const last = this.#last?.series
    if (
      this.#last &&
      last?.op === op &&
      last.plugin === plugin &&
      last.kind === kind &&
      last.port === port &&
      last.program === program &&
      last.flagged === flagged &&
      last.blocked === blocked
    ) {
      return this.#last
    }
    const series = { plugin, kind, op, port, program, flagged, blocked }
    return (this.#last = getOrCreate(this.#indexes, Object.values(series).join('\0'), () => ({
      series,
      slots: new Map(),
    })))
  }

  /** Returns the slot that counts this event, or `undefined` if it was shed. */
  record(
    plugin: string,
    activity: Activity,
    { flagged, refusal }: { flagged: boolean; refusal?: string },
  ): Slot | undefined {
    const { capacity, onFull, onRecord } = this.#options
    if (this.#slots.length >= capacity || this.#indexes.size >= capacity) {
      onFull()
      this.#slots = []
      this.#indexes.clear()
      this.#last = undefined
      this.epoch++
    }
    const { kind, target } = activity
    const { series, slots } = this.#indexOf(plugin, activity, flagged || undefined, refusal !== undefined || undefined)
    let slot = slots.get(target)
    const isNew = !slot
    if (!slot) {
      const lane = flagged ? 'flagged' : isFileActivity(activity) ? (kind === 'fs.read' ? 'read' : 'write') : 'other'
      const { tokens } = this.#accountOf(plugin)
      if (tokens[lane] === 0) return void this.shed(plugin)
      tokens[lane]--
      slots.set(target, (slot = { series, target, time: 0, count: 0, drained: false }))
      this.#slots.push(slot)
    }
    if (slot.count++ === 0) slot.time = Date.now()
    const { epoch } = this
    onRecord(isNew)
    return epoch === this.epoch ? slot : undefined
  }

  /**
   * Hands over the waiting events and shed counts. Without `repeats`, events that were drained before keep counting,
   * so that a plugin that polls a file does not fill the journal. Returns whether any still wait.
   */
  drain(
    repeats: boolean,
    onEvents: (events: readonly Readonly<Slot>[]) => void,
    onShed: (plugin: string, count: number) => void,
  ): boolean {
    this.epoch++
    const waiting = this.#slots.filter(({ count }) => count > 0)
    const due = repeats ? waiting : waiting.filter(({ drained }) => !drained)
    onEvents(due)
    for (const slot of due) {
      slot.count = 0
      slot.drained = true
    }
    for (const [plugin, account] of this.#accounts) {
      if (account.shed > 0) onShed(plugin, account.shed)
      account.shed = 0
      this.#refill(account)
    }
    return due.length < waiting.length
  }
}
