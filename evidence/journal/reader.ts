import { readFileSync } from 'node:fs'
import { attempt } from '../disk.ts'
import type { Facade } from '../facade.ts'
import { dig } from '../values.ts'
import { messageOf } from '../words.ts'
import { readCleared } from './cleared.ts'
import { type Finding, JOURNAL_VERSION, type LineOf, type Stream, STREAM_SCHEMAS } from './records.ts'
import { journalDir, segmentsOf } from './segments.ts'

export interface Filter {
  plugin?: string
  run?: string
  since?: number
  /** How many of the newest files to read. */
  segments?: number
}

/** Reads a state folder's journal, one file in memory at a time. Lines that it cannot read are counted, and skipped. */
export class JournalReader {
  readonly #state: string
  damaged = 0
  /** Lines written by a later release. */
  newer = 0
  /** Why some file could not be read at all. */
  failure: string | undefined

  constructor(state: string) {
    this.#state = state
  }

  #orNothing<T>(read: () => T): T | undefined {
    try {
      return read()
    } catch (error) {
      // A writer may rotate a file away after it was listed.
      if (dig(error, 'code') !== 'ENOENT') this.failure = messageOf(error)
      return undefined
    }
  }

  /** Oldest first. */
  *lines<S extends Stream>(
    stream: S,
    { plugin, run, since = 0, segments = Infinity }: Filter = {},
  ): Generator<LineOf<S>> {
    for (const segment of this.#orNothing(() => segmentsOf(journalDir(this.#state), stream).slice(-segments)) ?? []) {
      for (const text of this.#orNothing(() => readFileSync(segment, 'utf8').split('\n')) ?? []) {
        if (text.trim() === '' || (run !== undefined && !text.includes(run))) continue
        const json: unknown = attempt(() => JSON.parse(text))
        const { data: line } = STREAM_SCHEMAS[stream].safeParse(json)
        if (!line) {
          if (Number(dig(json, 'v')) > JOURNAL_VERSION) this.newer++
          else this.damaged++
        } else if (
          line.time >= since &&
          (run ?? line.run) === line.run &&
          (!plugin || !('plugin' in line) || line.plugin === plugin)
        ) {
          yield line as LineOf<S>
        }
      }
    }
  }

  /** Each finding once, with its repeats counted and its latest evidence. */
  findings({ plugin, run, since = 0 }: Filter = {}): Finding[] {
    const merged = new Map<string, Finding>()
    for (const line of this.lines('findings', { plugin, run })) {
      const known = merged.get(line.id)
      if (known) {
        known.count += line.count
        known.lastTime = Math.max(known.lastTime, line.time)
        if (line.type === 'finding' && (line.evidence.encoding || !known.evidence.encoding))
          known.evidence = line.evidence
      } else if (line.type === 'finding') {
        const { v: _version, type: _type, ...finding } = line
        merged.set(line.id, { ...finding, lastTime: line.time, cleared: false })
      }
    }
    const cleared = readCleared(this.#state)
    for (const finding of merged.values()) finding.cleared = (cleared[finding.id] ?? 0) >= finding.lastTime
    return [...merged.values()].filter(({ lastTime }) => lastTime >= since)
  }
}

/** A run's findings: its helpers' from the journal, and its own from memory, where a failing disk cannot lose them. */
export function findingsOfRun({ state, run, findings }: Pick<Facade, 'state' | 'run' | 'findings'>): Finding[] {
  const stored = new JournalReader(state).findings({ run })
  const merged = new Map(stored.map(finding => [finding.id, finding]))
  for (const finding of findings())
    if (finding.count > (merged.get(finding.id)?.count ?? 0)) merged.set(finding.id, finding)
  return [...merged.values()]
}
