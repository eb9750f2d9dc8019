import { type Activity, isFileActivity } from '../evidence/activity.ts'
import type { Entry, EventLine } from '../evidence/journal/records.ts'
import { getOrCreate } from '../evidence/values.ts'

/** An event, and the count of its repeats since it was last drained. Hooks raise `count` directly. */
export interface Slot extends Entry<EventLine> {
  drained: boolean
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
  readonly #slots = new Map<string, Slot>()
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

  /** Returns the slot that counts this event, or `undefined` if it was shed. */
  record(
    plugin: string,
    activity: Activity,
    { flagged, refusal }: { flagged: boolean; refusal?: string },
  ): Slot | undefined {
    const { kind, op, target } = activity
    const blocked = refusal !== undefined
    const port = 'destination' in activity ? activity.destination.port : undefined
    const key = `${plugin}\0${kind}${op}${port ?? ''}${blocked ? '!' : flagged ? '?' : ' '}${target}`
    let slot = this.#slots.get(key)
    const isNew = !slot
    if (!slot) {
      const lane = flagged ? 'flagged' : isFileActivity(activity) ? (kind === 'fs.read' ? 'read' : 'write') : 'other'
      const account = this.#accountOf(plugin)
      if (account.tokens[lane] === 0) return void this.shed(plugin)
      account.tokens[lane]--
      if (this.#slots.size >= this.#options.capacity) {
        this.#options.onFull()
        this.#slots.clear()
        this.epoch++
      }
      const program = kind === 'process.spawn' ? activity.program : undefined
      slot = {
        time: 0,
        plugin,
        kind,
        op,
        target,
        count: 0,
        port,
        program,
        flagged: flagged || undefined,
        blocked: blocked || undefined,
        drained: false,
      }
      this.#slots.set(key, slot)
    }
    if (slot.count++ === 0) slot.time = Date.now()
    const { epoch } = this
    this.#options.onRecord(isNew)
    return epoch === this.epoch ? slot : undefined
  }

  /**
   * Hands over the waiting events and shed counts. Without `repeats`, events that were drained before keep counting,
   * so that a plugin that polls a file does not fill the journal. Returns whether any still wait.
   */
  drain(
    repeats: boolean,
    onEvent: (event: Readonly<Slot>) => void,
    onShed: (plugin: string, count: number) => void,
  ): boolean {
    let waiting = false
    this.epoch++
    for (const slot of this.#slots.values()) {
      if (slot.count === 0) continue
      if (slot.drained && !repeats) {
        waiting = true
        continue
      }
      onEvent(slot)
      slot.count = 0
      slot.drained = true
    }
    for (const [plugin, account] of this.#accounts) {
      if (account.shed > 0) onShed(plugin, account.shed)
      account.shed = 0
      this.#refill(account)
    }
    return waiting
  }
}
