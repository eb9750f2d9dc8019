import * as z from 'zod/mini'
import type { Facade } from '../facade.ts'
import { dig, getOrCreate } from '../values.ts'
import { messageOf } from '../words.ts'
import { isCleared, readCleared } from './cleared.ts'
import { LineFile } from './line-file.ts'
import { type Finding, JOURNAL_VERSION, type LineOf, type Stream, STREAM_SCHEMAS } from './records.ts'
import { journalDir, segmentsOf } from './segments.ts'

export interface Filter {
  plugin?: string
  run?: string
  since?: number
  /** How many of the newest files to read. */
  segments?: number
}

/** A compiled schema checks a line in a tenth of the time, and making one costs as much as this many lines. */
const COMPILE_AFTER = 2000
const compiled = new Map<Stream, z.ZodMiniType>()
const compiledFor = (stream: Stream): z.ZodMiniType =>
  getOrCreate(compiled, stream, () => z.compile(STREAM_SCHEMAS[stream]))

/** Reads a state folder's journal, a chunk in memory at a time. Lines that it cannot read are counted, and skipped. */
export class JournalReader {
  readonly #state: string
  readonly #dir: string
  #checked = 0
  damaged = 0
  /** Lines written by a later release. */
  newer = 0
  /** Why some file could not be read at all. */
  failure: string | undefined

  /** `dir` is for a journal that was copied out of its state folder. */
  constructor(state: string, dir: string = journalDir(state)) {
    this.#state = state
    this.#dir = dir
  }

  /** What `read` gives, or `undefined` where it fails, which is then the `failure`. */
  orNothing<T>(read: () => T): T | undefined {
    try {
      return read()
    } catch (error) {
      // A writer may rotate a file away after it was listed.
      if (dig(error, 'code') !== 'ENOENT') this.failure = messageOf(error)
      return undefined
    }
  }

  /** The text of a stream's lines, oldest first, a chunk's at a time. */
  *texts(stream: Stream, segments = Infinity): Generator<string[]> {
    for (const path of this.orNothing(() => segmentsOf(this.#dir, stream).slice(-segments)) ?? []) {
      const file = new LineFile(path)
      for (let texts; (texts = this.orNothing(() => file.next()));) yield texts
      yield [file.rest]
    }
  }

  /** The line that a text holds, or `undefined` if it is blank or cannot be read. */
  parse<S extends Stream>(stream: S, text: string): LineOf<S> | undefined {
    // `trim` takes a byte-order mark too.
    const trimmed = text.trim()
    if (trimmed === '') return undefined
    let json: unknown
    try {
      json = JSON.parse(trimmed)
    } catch {
      this.damaged++
      return undefined
    }
    const { data } = (++this.#checked > COMPILE_AFTER ? compiledFor(stream) : STREAM_SCHEMAS[stream]).safeParse(json)
    if (data) return data as LineOf<S>
    const version = dig(json, 'v')
    if (typeof version === 'number' && version > JOURNAL_VERSION) this.newer++
    else this.damaged++
    return undefined
  }

  /** Oldest first. */
  *lines<S extends Stream>(stream: S, { plugin, run, since = 0, segments }: Filter = {}): Generator<LineOf<S>> {
    for (const texts of this.texts(stream, segments)) {
      for (const text of texts) {
        const line = run === undefined || text.includes(run) ? this.parse(stream, text) : undefined
        if (
          line &&
          line.time >= since &&
          (run ?? line.run) === line.run &&
          (!plugin || !('plugin' in line) || line.plugin === plugin)
        ) {
          yield line
        }
      }
    }
  }

  /** Each finding once, with its repeats counted and its latest evidence. */
  findings({ plugin, run, since = 0 }: Filter = {}): Finding[] {
    const merged = new Map<string, Finding>()
    for (const line of this.lines('findings', { plugin, run })) mergeLine(merged, line)
    const cleared = readCleared(this.#state)
    for (const finding of merged.values()) finding.cleared = isCleared(finding, cleared)
    return [...merged.values()].filter(({ lastTime }) => lastTime >= since)
  }
}

/** Adds a line to the findings, by id. A repeat of a finding whose own line is gone adds nothing. */
export function mergeLine(merged: Map<string, Finding>, line: LineOf<'findings'>): void {
  const known = merged.get(line.id)
  if (known) {
    known.count += line.count
    known.time = Math.min(known.time, line.time)
    known.lastTime = Math.max(known.lastTime, line.time)
    if (line.type === 'finding' && (line.evidence.encoding || !known.evidence.encoding)) known.evidence = line.evidence
  } else if (line.type === 'finding') {
    // Spelled out, since a copy made by spreading takes several times the memory.
    const { run, time, id, plugin, rule, decision, enforced, target, count, evidence } = line
    merged.set(id, {
      run,
      time,
      id,
      plugin,
      rule,
      decision,
      enforced,
      target,
      count,
      evidence,
      lastTime: time,
      cleared: false,
    })
  }
}

/** Where the journal lags behind a process's own findings, or a failing disk has lost them, those in memory count. */
export function withUnwritten(stored: Iterable<Finding>, own: readonly Finding[]): Finding[] {
  const merged = new Map([...stored].map(finding => [finding.id, finding]))
  for (const finding of own) if (finding.count > (merged.get(finding.id)?.count ?? 0)) merged.set(finding.id, finding)
  return [...merged.values()]
}

/** A run's findings: its helpers' from the journal, and its own from memory. */
export function findingsOfRun({ state, run, findings }: Pick<Facade, 'state' | 'run' | 'findings'>): Finding[] {
  return withUnwritten(new JournalReader(state).findings({ run }), findings())
}
