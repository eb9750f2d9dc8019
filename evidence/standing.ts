import type { Limits } from './contract.ts'
import type { ScanReport } from './scan-report.ts'
import type { PluginSummary } from './summary.ts'
import type { Capability } from './words.ts'

/** All that is known of one plugin, and what follows from it. */
export interface Standing extends PluginSummary {
  /** `held`: its tools need approval. `review`: it has warnings that nobody has cleared. */
  level: 'held' | 'review' | 'quiet'
  /** The reasons for the level, in our own words. */
  why: { code: 'block-finding' | 'block-verdict' | 'warnings' | 'scan-warns' | 'not-scanned'; text: string }[]
  /** What its code, its dependencies and the host services that it uses can do. Absent until it is scanned. */
  scan?: { can: Capability[]; verdict: ScanReport['verdict']; complete: boolean; hash: string; version?: string }
  /** From its manifest. */
  declares?: Limits
  /** Which terms it is held to. */
  contract: 'enforced' | 'adopted' | 'declared' | 'scan' | 'none'
}
