/** The library: scans packages and reads what stakeout has stored, with no host. */
export type { Config } from '../evidence/config.ts'
export { type Contract, type Declaration, parseContract } from '../evidence/contract.ts'
export { stateDir } from '../evidence/home.ts'
export { type Filter, JournalReader } from '../evidence/journal/reader.ts'
export type { EventLine, Evidence, Finding, Status } from '../evidence/journal/records.ts'
export { redact } from '../evidence/secrets/redact.ts'
export { type PluginSummary, summarise } from '../evidence/summary.ts'
export {
  BLOCKED_CODE,
  type Capability,
  type Coverage,
  type Decision,
  type Kind,
  type Mode,
  type Rule,
} from '../evidence/words.ts'
export type { Comparison, ScanFinding, ScanReport } from '../evidence/scan-report.ts'
export { compareReports, compareTargets } from '../static/compare.ts'
export { scanBatch, Scanner } from '../static/scanner.ts'
export { requestsForProfile, type ScanRequest } from '../static/sources/target.ts'
export type { Query, StakeoutService } from './service.ts'
