/** What the desk tells the page. All text is redacted, and any of it may have been chosen by a plugin. */
import type { Suspicion } from '../../evidence/footprint.ts'
import type { DecisionLine, EventLine, Finding } from '../../evidence/journal/records.ts'
import type { Quarantined } from '../../evidence/quarantine.ts'
import type { Standing } from '../../evidence/standing.ts'
import type { Doing } from '../../evidence/summary.ts'
import type { Capability, Coverage, Mode } from '../../evidence/words.ts'
import type { CassetteView } from '../../replay/display.ts'

/** A command as its words, so that neither redaction nor display has to parse a shell line. */
export type Words = string[]

/** `any` sets no limit, and an empty list allows nothing. */
export type Grant = 'any' | readonly string[]

export interface CapabilityRow {
  capability: Capability
  /** Absent until the plugin is scanned. */
  can?: boolean
  /** Absent where neither a contract nor the manifest sets limits. */
  allowed?: Grant
  did?: Doing
  /** The probe would have seen it used. */
  watched: boolean
}

export interface PluginView extends Pick<Standing, 'plugin' | 'level' | 'why' | 'contract' | 'shed' | 'blindSpot'> {
  version?: string
  capabilities: CapabilityRow[]
  /** The gravest of its scan's. */
  suspicions: Suspicion[]
  calls: number
  /** How many of its findings await review. */
  open: number
  /** The gravest of those. */
  worst?: Pick<Finding, 'rule' | 'target' | 'decision' | 'enforced'>
  /** The targets under `did` that one of those is about. */
  suspect: string[]
  quarantined?: Quarantined
  /** It is installed or was watched lately, so it can be acted on. */
  known: boolean
  /** Why its contract or declaration cannot be read. */
  problem?: string
}

export interface Flow {
  plugin: string
  host: string
  calls: number
  flagged: boolean
  blocked: boolean
  /** The names of the secrets that were seen on their way there. */
  secrets: string[]
}

export interface Overview {
  /** In DSH, this run's. Otherwise the last run's, with its `time`, if there was one. */
  status?: { mode: Mode; coverage: Coverage; profile?: string; troubles: string[]; time?: number }
  open: number
  blocked: number
  /** Those that need attention come first. */
  plugins: PluginView[]
  flows: Flow[]
  moreFlows: number
  /** How much of the journal has been read, from 0 to 1. */
  progress: number
  /** Lines that were damaged, or written by a later release. */
  skipped: number
  /** Why some of the journal could not be read at all. */
  failure?: string
}

export interface Activity {
  start: number
  step: number
  buckets: { calls: number; flagged: number; blocked: number }[]
}

export interface Rows<Line> {
  total: number
  /** How many more have come after `upTo`. */
  newer: number
  latest: number
  offset: number
  /** `null` where the file was rotated away meanwhile. */
  rows: (Line | null)[]
}

export interface FindingView extends Finding {
  acceptable: boolean
}

export interface Plan {
  /** Doing it here takes proof that the operator asks. */
  needsProof: boolean
  commands: Words[]
  /** The contract that it would put in force, as YAML. */
  contract?: string
  digest: string
}

export interface Answers {
  /** What awaits review: how much, whether any of it is grave, and the ids of the latest. */
  badge: { open: number; grave: boolean; latest: string[] }
  overview: Overview
  activity: Activity
  findings: { total: number; findings: FindingView[] }
  events: Rows<EventLine>
  decisions: Rows<DecisionLine>
  cassettes: { id: string; name: string; modified: number }[]
  cassette: CassetteView
  /** `null` where it is too large to pass through the page. */
  report: { name: string; text: string } | null
  plan: Plan
  act: { did: Words[] }
}

/** DSH's envelope, which the standalone page shares. */
export type Reply<Value = unknown> =
  { ok: true; value: Value } | { ok: false; error: { code: 'internal'; message: string; details: object } }
