/** One pass over the sources: hands on the selected lines, and sums them up on the way. */
import type { DecisionLine, EventLine, Status } from '../journal/records.ts'
import { redact } from '../secrets/redact.ts'
import { type Standing, standingsOf } from '../standing.ts'
import { type PluginSummary, Summariser } from '../summary.ts'
import { type Decision, DECISIONS } from '../words.ts'
import { findingsIn, type ReportFinding } from './findings.ts'
import { type Batch, MergedJournal, type SourceCounts } from './merged-journal.ts'
import { type ReportFilter, type Selection, selectionOf } from './selection.ts'
import type { Source } from './sources.ts'
import { type Contact, Contacts, type Ruled, Rulings, type Slice, Timeline } from './tallies.ts'

export interface Run extends Status {
  run: string
  source: string
  time: number
}

export interface Totals {
  events: number
  /** The calls that those events stand for. */
  calls: number
  /** Calls that were counted but got no event. */
  shed: number
  findings: number
  decisions: Record<Decision, number>
  duplicates: number
  damaged: number
  newer: number
}

/** All that a report says, apart from the single events and decisions. */
export interface Digest {
  filter: ReportFilter
  /** The strictest decision among the open findings and the tool calls. */
  worst: Decision
  /** From the first selected line to the last. */
  period?: { from: number; to: number }
  totals: Totals
  findings: ReportFinding[]
  rulings: Ruled[]
  plugins: (PluginSummary & Partial<Standing>)[]
  contacts: Contact[]
  timeline: Slice[]
  runs: Run[]
  sources: SourceCounts[]
}

/** Text as it is made, and at the end the digest. */
export type Pieces = Generator<string, Digest>

const TIMELINE_PARTS = 60

export class Survey {
  readonly filter: ReportFilter
  readonly findings: ReportFinding[]
  /** Each of these can be gone through once. */
  readonly decisions: Generator<Batch<DecisionLine>>
  readonly events: Generator<Batch<EventLine>>
  readonly #journal: MergedJournal
  readonly #selection: Selection
  readonly #summariser = new Summariser()
  readonly #contacts = new Contacts()
  readonly #rulings = new Rulings()
  readonly #timeline = new Timeline()
  readonly #counts = { events: 0, calls: 0, shed: 0 }
  readonly #period = { from: Infinity, to: -Infinity }
  readonly #activeRuns = new Set<string>()

  constructor(sources: readonly Source[], filter: ReportFilter) {
    const { since, until, plugin, session } = filter
    this.filter = { since, until, plugin: plugin && redact(plugin), session: session && redact(session) }
    this.#selection = selectionOf(sources, filter)
    this.#journal = new MergedJournal(sources)
    this.findings = findingsIn(this.#journal, this.#selection)
    for (const { run, time, lastTime } of this.findings) for (const each of [time, lastTime]) this.#note(run, each)
    this.decisions = this.#decisions()
    this.events = this.#events()
  }

  #note(run: string, time: number): void {
    this.#activeRuns.add(run)
    if (time < this.#period.from) this.#period.from = time
    if (time > this.#period.to) this.#period.to = time
  }

  *#decisions(): Generator<Batch<DecisionLine>> {
    for (const { source, lines } of this.#journal.batches('calls')) {
      const selected = lines.filter(line => line.type === 'decision').filter(this.#selection.hasDecision)
      for (const line of selected) {
        this.#note(line.run, line.time)
        this.#rulings.add(line)
      }
      yield { source, lines: selected }
    }
  }

  *#events(): Generator<Batch<EventLine>> {
    const { spans, hasPlugin } = this.#selection
    for (const { source, lines } of this.#journal.batches('events')) {
      const selected: EventLine[] = []
      for (const line of lines) {
        if (!spans(line) || !hasPlugin(line.plugin)) continue
        this.#note(line.run, line.time)
        this.#summariser.add(line)
        if (line.type === 'shed') {
          this.#counts.shed += line.count
          continue
        }
        this.#counts.calls += line.count
        this.#contacts.add(line)
        this.#timeline.add(line.time, line.count, line.flagged || line.blocked ? line.count : 0)
        selected.push(line)
      }
      this.#counts.events += selected.length
      yield { source, lines: selected }
    }
  }

  /** The last status of each run that has a part in the report, oldest first. */
  #runs(): Run[] {
    const { spans, hasPlugin } = this.#selection
    const latest = new Map<string, Run>()
    for (const { source, lines } of this.#journal.batches('runs')) {
      for (const { v: _version, type: _type, ...status } of lines) {
        const watches = this.filter.plugin === undefined || status.plugins.some(({ name }) => hasPlugin(name))
        if (spans(status) && watches) this.#note(status.run, status.time)
        if (status.time >= (latest.get(status.run)?.time ?? 0))
          latest.set(status.run, { ...status, source: source.name })
      }
    }
    return [...latest.values()].filter(({ run }) => this.#activeRuns.has(run)).sort((a, b) => a.time - b.time)
  }

  /** A standing draws on what is installed, so only this machine's own journal gives one. */
  #plugins(findings: readonly ReportFinding[], runs: readonly Run[]): Digest['plugins'] {
    const summaries = this.#summariser.finish(findings)
    const [source, ...others] = this.#journal.sources
    if (!source?.isLocal || others.length > 0) return summaries
    const installed = runs.flatMap(({ plugins }) => plugins).filter(({ name }) => this.#selection.hasPlugin(name))
    return standingsOf(source.state, installed, summaries)
  }

  /** Reads what is left, with an empty piece after each batch, at which a server can let other work run. */
  *finish(): Pieces {
    for (const batches of [this.decisions, this.events]) while (!batches.next().done) yield ''
    const { filter, findings } = this
    const runs = this.#runs()
    const sources = this.#journal.counts()
    const total = (key: 'duplicates' | 'damaged' | 'newer'): number => sources.reduce((sum, each) => sum + each[key], 0)
    const open = findings.filter(({ cleared }) => !cleared)
    const decisions = this.#rulings.counts
    const { from, to } = this.#period
    return {
      filter,
      worst:
        DECISIONS.findLast(each => decisions[each] > 0 || open.some(({ decision }) => decision === each)) ?? 'allow',
      period: from <= to ? { from, to } : undefined,
      totals: {
        ...this.#counts,
        findings: findings.length,
        decisions,
        duplicates: total('duplicates'),
        damaged: total('damaged'),
        newer: total('newer'),
      },
      findings,
      rulings: this.#rulings.list(),
      plugins: this.#plugins(open, runs),
      contacts: this.#contacts.list(),
      timeline: this.#counts.events > 0 ? this.#timeline.parts(from, to, TIMELINE_PARTS) : [],
      runs,
      sources,
    }
  }
}
