/** The journal's lines. `time` is in milliseconds since 1970, and `run` ties a host to its workers and children. */
import * as z from 'zod/mini'
import { COVERAGES, DECISIONS, KINDS, MODES } from '../words.ts'
import { decisionFields } from './calls.ts'
import { cassetteFields } from './cassette-line.ts'

export const JOURNAL_VERSION = 1

const line = { v: z.literal(JOURNAL_VERSION), run: z.string(), time: z.number().check(z.gte(0), z.lte(8.64e15)) }
const optionalText = z.optional(z.string())

const event = z.object({
  ...line,
  type: z.literal('event'),
  plugin: z.string(),
  kind: z.enum(KINDS),
  op: z.string(),
  target: z.string(),
  count: z.number(),
  port: z.optional(z.number()),
  program: optionalText,
  /** Part of a red line. */
  flagged: z.optional(z.boolean()),
  blocked: z.optional(z.boolean()),
})

const shed = z.object({ ...line, type: z.literal('shed'), plugin: z.string(), count: z.number() })

const evidence = z.object({
  summary: z.string(),
  /** The secret's name, never its value. */
  secret: optionalText,
  source: optionalText,
  destination: optionalText,
  encoding: optionalText,
  /** The calling file and line. */
  site: optionalText,
  /** The place and words of the scan's suspicion that this confirms. */
  scan: optionalText,
  /** The command that allows it. */
  allow: optionalText,
})

const finding = z.object({
  ...line,
  type: z.literal('finding'),
  id: z.string(),
  plugin: z.string(),
  rule: z.string(),
  decision: z.enum(DECISIONS),
  enforced: z.boolean(),
  target: z.string(),
  count: z.number(),
  evidence,
})

const repeat = z.object({ ...line, type: z.literal('repeat'), id: z.string(), count: z.number() })

const status = z.object({
  ...line,
  type: z.literal('status'),
  profile: optionalText,
  plugins: z.array(z.object({ name: z.string(), dir: z.string() })),
  mode: z.enum(MODES),
  coverage: z.enum(COVERAGES),
  /** Why the coverage is not full. */
  gaps: z.array(z.string()),
  /** Faults that leave the coverage whole, such as a broken contract or a full disk. */
  problems: z.array(z.string()),
  /** Errors inside the probe, by hook. */
  errors: z.record(z.string(), z.number()),
})

const decision = z.object({ ...line, type: z.literal('decision'), ...decisionFields })
const cassette = z.object({ ...line, type: z.literal('cassette'), ...cassetteFields })

/** Each stream has its own files and size cap, so that no flood of events pushes out a finding. */
export const STREAM_SCHEMAS = {
  events: z.discriminatedUnion('type', [event, shed]),
  findings: z.discriminatedUnion('type', [finding, repeat]),
  runs: status,
  calls: z.discriminatedUnion('type', [decision, cassette]),
}

export type Stream = keyof typeof STREAM_SCHEMAS
export type LineOf<S extends Stream> = z.output<(typeof STREAM_SCHEMAS)[S]>
export type EventLine = z.output<typeof event>
export type FindingLine = z.output<typeof finding>
export type StatusLine = z.output<typeof status>
export type DecisionLine = z.output<typeof decision>
export type CassetteLine = z.output<typeof cassette>
export type Evidence = z.output<typeof evidence>

/** A line as its writer hands it in. */
export type Entry<Line> = Line extends unknown ? Omit<Line, 'v' | 'run' | 'type'> : never
export type Status = Omit<Entry<StatusLine>, 'time'>

/** A finding's lines, merged. */
export interface Finding extends Omit<FindingLine, 'v' | 'type'> {
  /** When it last happened; `time` is when it first did. */
  lastTime: number
  /** The operator has reviewed it since then. */
  cleared: boolean
}
