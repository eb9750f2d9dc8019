import type { Config } from '../evidence/config.ts'
import type { Facade } from '../evidence/facade.ts'
import type { Decision } from '../evidence/words.ts'
import type { Audit } from './audit.ts'
import type { ToolExecution } from './host.ts'

/** A reason to raise the decision on a tool call. Its words are ours, and hold no part of the call. */
export interface Concern {
  rule: string
  decision: Decision
  reason: string
  /** A safer way, for the model. */
  instead?: string
}

/** What the plugin's parts share while its row is loaded. */
export interface Post {
  probe: Facade
  config: Config
  audit: Audit
  /** The gate asks each before every tool call. One that throws counts as a failure to judge. */
  advisers: Set<(exec: ToolExecution) => Concern | undefined | Promise<Concern | undefined>>
  /** Prints one line of ours on standard error. */
  say(line: string): void
}
