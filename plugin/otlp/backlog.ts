import { setImmediate as breathe } from 'node:timers/promises'
import type { OtlpConfig } from '../../evidence/config.ts'
import type { Facade } from '../../evidence/facade.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { Tail } from '../../evidence/journal/tail.ts'
import { followFindings } from '../alerts/run-findings.ts'
import { findingRecord, lineRecord, type LogRecord } from './records.ts'

/** A batch is closed at the first chunk that takes it past this. */
const BATCH = 512

/** What the collector has not had yet. The journal is the queue, so only one batch is ever in memory. */
export class Backlog {
  readonly #findings: () => Finding[]
  readonly #counted = new Map<string, number>()
  readonly #tails
  #batch: LogRecord[] = []

  constructor(probe: Facade) {
    this.#findings = followFindings(probe)
    this.#tails = [
      ['decisions', new Tail(probe, 'calls')],
      ['status', new Tail(probe, 'runs')],
      ['events', new Tail(probe, 'events')],
    ] as const
  }

  /** The next batch, findings first, and the same one until it is `done`. It is empty when nothing waits. */
  async next(send: OtlpConfig['send']): Promise<LogRecord[]> {
    const batch = this.#batch
    if (batch.length > 0) return batch
    for (const finding of send.includes('findings') ? this.#findings() : []) {
      const unsent = finding.count - (this.#counted.get(finding.id) ?? 0)
      if (unsent <= 0 || batch.length >= BATCH) continue
      batch.push(findingRecord(finding, unsent))
      this.#counted.set(finding.id, finding.count)
    }
    for (const [subject, tail] of this.#tails) {
      for (let lines; send.includes(subject) && batch.length < BATCH && (lines = tail.next());) {
        for (const line of lines) if (line.type !== 'cassette') batch.push(lineRecord(line))
        await breathe()
      }
    }
    return batch
  }

  done(): void {
    this.#batch = []
  }
}
