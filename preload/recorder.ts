/** Decides when the ring and the ledger reach the journal: findings at once, events soon, counts of repeats seldom. */
import { setTimeout } from 'node:timers'
import { datingAfterReviews } from '../evidence/journal/cleared.ts'
import type { Status } from '../evidence/journal/records.ts'
import { JournalWriter, type Occurrence } from '../evidence/journal/writer.ts'
import { plural } from '../evidence/text.ts'
import { getOrCreate } from '../evidence/values.ts'
import type { Ruling } from '../judge/ruling.ts'
import { inScope } from '../probe/attribution.ts'
import { guarded } from '../probe/hook.ts'
import { forgetPaths } from '../probe/folders.ts'
import { Ring, RING_LIMITS, type Series, type Slot } from '../probe/ring.ts'
import { Ledger } from './ledger.ts'

const TICK_MS = 250
/** Loading the journal's writer waits until a host has had time to boot. Findings do not wait. */
const BOOT_MS = 2000
const REPEATS_MS = 15_000

export interface RecorderOptions {
  state: string
  run: string
  /** How many first events to write at once, in a thread or process that may be killed with no `exit` event. */
  eager: number
  now(): number
  /** Redacts and shortens. */
  clean(text: string): string
  /** Whether `clean` would change none of these. */
  isClean(texts: string[]): boolean
  /** Runs before each flush. Returns whether it wants another. */
  beforeFlush(last: boolean): boolean
  /** `undefined` where the process keeps no status of its own. */
  status(): Status | undefined
}

export class Recorder {
  readonly ring: Ring
  readonly ledger: Ledger
  readonly #options: RecorderOptions
  readonly #journal: JournalWriter
  #eager: number
  #armed = false
  #flushing = false
  #exiting = false
  #repeatsAt: number
  #lastStatus = ''
  #lost = 0
  #unsaved = 0

  constructor(options: RecorderOptions) {
    this.#options = options
    this.#eager = options.eager
    this.#repeatsAt = options.now()
    this.#journal = new JournalWriter(options.state, options.run)
    this.ledger = new Ledger(options.run, options.clean, datingAfterReviews(options.state))
    this.ring = new Ring({
      ...RING_LIMITS,
      now: options.now,
      onFull: () => this.flush(true),
      onRecord: isNew => (isNew && this.#eager-- > 0 ? this.flush(false) : this.soon()),
    })
  }

  /** Once the process is exiting no timer will fire, so what other exit listeners do is written as it happens. */
  soon(): void {
    if (this.#exiting) return this.flush(true)
    if (this.#armed) return
    this.#armed = true
    const tick = (): void => {
      this.#armed = false
      forgetPaths()
      this.flush(this.#options.now() - this.#repeatsAt >= REPEATS_MS)
    }
    inScope(undefined, () => setTimeout(tick, Math.max(TICK_MS, BOOT_MS - this.#options.now())).unref())
  }

  /** Takes in one call's rulings, and writes new findings at once. `refused` says that its blocks were enforced. */
  note(plugin: string, rulings: readonly Ruling[], refused: boolean, site: () => string | undefined): void {
    const news = rulings.map(ruling => this.ledger.note(plugin, ruling, refused && ruling.decision === 'block', site))
    if (news.includes(true)) this.ledger.save(this.#journal, false)
    this.soon()
  }

  cite(plugin: string, ruling: Ruling, enforced: boolean, scan: string): void {
    if (this.ledger.cite(plugin, ruling, enforced, scan) && this.ledger.save(this.#journal, false)) this.soon()
  }

  flush(repeats: boolean): void {
    if (this.#flushing) return
    this.#flushing = true
    const waiting = guarded('journal', () => this.#write(repeats))
    this.#flushing = false
    if (waiting && !this.#exiting) this.soon()
  }

  #write(repeats: boolean): boolean {
    const { beforeFlush, clean, now } = this.#options
    const journal = this.#journal
    const wantsAnother = beforeFlush(this.#exiting)
    if (repeats) this.#repeatsAt = now()
    const findingsWait = this.ledger.save(journal, repeats)
    const eventsWait = this.ring.drain(
      repeats,
      events => (this.#unsaved += this.#addEvents(events)),
      (plugin, count) => journal.add('shed', { time: Date.now(), plugin: clean(plugin), count }),
    )
    if (!journal.commit('events', !this.#exiting) && !journal.holdsEvents) this.#lost += this.#unsaved
    if (!journal.holdsEvents) this.#unsaved = 0
    this.#writeStatus()
    return wantsAnother || findingsWait || eventsWait || journal.holdsEvents
  }

  /** Returns how many calls they stand for. */
  #addEvents(events: readonly Readonly<Slot>[]): number {
    const { clean, isClean } = this.#options
    const isPath = ({ series }: Slot): boolean => series.kind === 'fs.read' || series.kind === 'fs.write'
    // Paths seldom hold a secret, and one search of them all costs far less than a search of each.
    const pathsAreClean = isClean(events.filter(isPath).map(({ target }) => target))
    const writers = new Map<Series, (occurrence: Occurrence) => void>()
    let calls = 0
    for (const event of events) {
      const { series, time, target, count } = event
      const add = getOrCreate(writers, series, () =>
        this.#journal.series({
          ...series,
          plugin: clean(series.plugin),
          program: series.program && clean(series.program),
        }),
      )
      add({ time, target: pathsAreClean && isPath(event) ? target : clean(target), count })
      calls += count
    }
    return calls
  }

  #writeStatus(): void {
    const status = this.#options.status()
    const text = JSON.stringify(status)
    if (!status || text === this.#lastStatus) return
    // A status is first made during the boot, which is too early to load the known secrets.
    const { clean } = this.#options
    const plugins = status.plugins.map(({ name, dir }) => ({ name: clean(name), dir: clean(dir) }))
    this.#journal.add('status', { time: Date.now(), ...status, plugins })
    if (this.#journal.commit('runs')) this.#lastStatus = text
  }

  exit(): void {
    this.#exiting = true
    this.flush(true)
  }

  problems(): string[] {
    const { failure } = this.#journal
    return [
      ...(failure === undefined ? [] : [`the journal cannot be written: ${failure}`]),
      ...(this.#lost === 0 ? [] : [`${plural(this.#lost, 'call')} could not be written to the journal`]),
    ]
  }
}
