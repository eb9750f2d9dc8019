import type { Terms } from '../evidence/contract.ts'
import type { Evidence } from '../evidence/journal/records.ts'
import type { CredentialPlace } from '../evidence/places.ts'
import type { Endpoint } from '../evidence/secrets/harvest.ts'
import type { Secret } from '../evidence/secrets/vault.ts'
import type { Decision, Rule } from '../evidence/words.ts'

export interface Ruling {
  rule: Rule
  decision: Exclude<Decision, 'allow'>
  target: string
  /** Rulings of one plugin and rule with the same key are one finding. */
  key: string
  evidence: Evidence
  /** The arguments of `stakeout contract allow PLUGIN` that would allow it. */
  allowance?: string[]
}

/** Every rule but a contract's. */
export const isRedLine = ({ rule }: { rule: string }): boolean => !rule.startsWith('undeclared-')

export interface CredentialRead {
  name: string
  time: number
  secrets: readonly Secret[]
  issuer?: string
}

/** What the judge knows of a plugin. It lives outside the ring buffer, so no flood can push it out. */
export interface Subject {
  name: string
  dir: string
  /** The ids of its rows in DSH. */
  rows(): readonly string[]
  /** With `~` and the other shorthands in paths expanded. */
  terms: Terms
  quarantined?: boolean
  /** The latest read of each credential. */
  reads: Map<string, CredentialRead>
}

/** What is at a path, as found by a layer that may do I/O. */
export interface Ground {
  credential?: { place: CredentialPlace; secrets: readonly Secret[] }
  persistence?: { key: string; label: string }
  /** How this change would disable or loosen stakeout. */
  tamper?: string
}

export interface World {
  /** Milliseconds on a clock that never steps. */
  now(): number
  /** The endpoints that the operator set. */
  endpoints(): readonly Endpoint[]
  /** Whether the plugin can have been handed this secret inside a conversation. */
  overheard(plugin: string, secret: Secret): boolean
}
