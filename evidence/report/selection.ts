/** Which lines a report takes in. */
import { JournalReader } from '../journal/reader.ts'
import { type DecisionLine, type Stream, STREAM_SCHEMAS } from '../journal/records.ts'
import { redact } from '../secrets/redact.ts'
import { getOrCreate } from '../values.ts'
import { UserError } from '../words.ts'
import type { Source } from './sources.ts'

export interface ReportFilter {
  /** From this time on, in milliseconds since 1970. */
  since?: number
  /** Before this time. */
  until?: number
  plugin?: string
  /** A DSH session's id, or a run's. */
  session?: string
}

export interface Selection {
  /** By time and run alone. */
  spans(line: { time: number; run: string }): boolean
  hasPlugin(name: string): boolean
  hasDecision(line: DecisionLine): boolean
}

interface Scope {
  runs: Set<string>
  /** Absent where all of the runs' sessions count. */
  sessions?: Set<string>
}

/** A session stands for its own calls and its subagents', and for the runs that held them: events name no session. */
function scopeOf(sources: readonly Source[], id: string): Scope {
  const readers = sources.map(({ state, dir }) => new JournalReader(state, dir))
  const runsOf = new Map<string, Set<string>>()
  const childrenOf = new Map<string, Set<string>>()
  for (const reader of readers) {
    for (const line of reader.lines('calls')) {
      if (line.session === undefined) continue
      getOrCreate(runsOf, line.session, () => new Set()).add(line.run)
      if (line.type === 'decision' && line.parentSession !== undefined)
        getOrCreate(childrenOf, line.parentSession, () => new Set()).add(line.session)
    }
  }
  const sessions = new Set([id])
  for (const session of sessions) for (const child of childrenOf.get(session) ?? []) sessions.add(child)
  const runs = new Set([...sessions].flatMap(session => [...(runsOf.get(session) ?? [])]))
  if (runs.size > 0) return { runs, sessions }

  // The events come last, being the most to read.
  const streams = (Object.keys(STREAM_SCHEMAS) as Stream[]).reverse()
  if (streams.some(stream => readers.some(reader => !reader.lines(stream, { run: id }).next().done)))
    return { runs: new Set([id]) }
  throw new UserError(`The journal has no session or run "${redact(id)}". A session is known by its tool calls.`)
}

/** @throws UserError if the filter can select nothing, or no source knows the session. */
export function selectionOf(
  sources: readonly Source[],
  { since = 0, until = Infinity, plugin, session }: ReportFilter,
): Selection {
  if (since >= until) throw new UserError('The period is empty: "since" must come before "until".')
  // An unset variable in a script would otherwise select nothing, and pass.
  if (plugin === '') throw new UserError("The plugin's name is empty.")
  const { runs, sessions }: Partial<Scope> = session === undefined ? {} : scopeOf(sources, session)
  const spans: Selection['spans'] = ({ time, run }) => time >= since && time < until && (runs?.has(run) ?? true)
  const hasPlugin: Selection['hasPlugin'] = name => (plugin ?? name) === name
  return {
    spans,
    hasPlugin,
    hasDecision: line => spans(line) && hasPlugin(line.owner) && (sessions?.has(line.session ?? '') ?? true),
  }
}
