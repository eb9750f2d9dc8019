/** The journal's events and tool decisions, indexed in short turns so that questions are answered meanwhile. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Finding } from '../../../evidence/journal/records.ts'
import { type PluginSummary, Summariser } from '../../../evidence/summary.ts'
import { Flows } from './flows.ts'
import { StreamIndex } from './stream-index.ts'

const TURN_MS = 20

export class History {
  readonly flows = new Flows()
  /** The paths of the cassettes that DSH has used. */
  readonly cassettes = new Set<string>()
  readonly events: StreamIndex<'events'>
  readonly decisions: StreamIndex<'calls'>
  readonly #summariser = new Summariser()
  #reading = false

  constructor(state: string) {
    this.events = new StreamIndex(state, 'events', line => {
      this.#summariser.add(line)
      this.flows.add(line)
      if (line.type !== 'event') return undefined
      const { plugin, kind, count, target, blocked, flagged } = line
      return { plugin, kind, count, text: target, mark: blocked ? 'blocked' : flagged ? 'flagged' : undefined }
    })
    this.decisions = new StreamIndex(state, 'calls', line => {
      if (line.type === 'cassette') this.cassettes.add(line.cassette)
      if (line.type !== 'decision') return undefined
      const { owner, decision, tool, rules } = line
      const mark = decision === 'allow' ? undefined : 'flagged'
      return { plugin: owner, kind: decision, count: 1, text: [tool, owner, ...rules].join(' '), mark }
    })
  }

  /** Reads what is new: a little at once, and the rest in later turns. */
  catchUp(): void {
    this.events.look()
    this.decisions.look()
    if (!this.#reading) void this.#read()
  }

  async #read(): Promise<void> {
    this.#reading = true
    while ([this.decisions.advance(TURN_MS), this.events.advance(TURN_MS)].includes(false)) await nextTurn()
    this.#reading = false
  }

  summaries(findings: readonly Finding[]): PluginSummary[] {
    const summaries = new Map(this.#summariser.finish([]).map(summary => [summary.plugin, summary]))
    for (const found of new Summariser().finish(findings))
      summaries.set(found.plugin, { ...(summaries.get(found.plugin) ?? found), findings: found.findings })
    return [...summaries.values()]
  }
}
