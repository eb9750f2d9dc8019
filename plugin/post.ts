import type { Config } from '../evidence/config.ts'
import type { Facade } from '../evidence/facade.ts'
import type { Insider } from '../evidence/insider.ts'
import type { Concern } from '../judge/tools/concerns.ts'
import type { Audit } from './audit.ts'
import type { ToolExecution } from './host.ts'

export type { Concern }

/** What the plugin's parts share while its row is loaded. */
export interface Post {
  probe: Facade
  insider: Insider
  config: Config
  audit: Audit
  /** The gate asks each before every tool call. One that throws counts as a failure to judge. */
  advisers: Set<(exec: ToolExecution) => Concern | undefined | Promise<Concern | undefined>>
  /** Prints one line of ours on standard error. */
  say(line: string): void
}
