/** The vocabulary that every layer shares. */

export const PACKAGE_NAME = 'dsh-stakeout'
export const ROW_ID = 'stakeout'
/** Stands for DSH itself where a plugin's name could stand. */
export const HOST = 'host'
export const BLOCKED_CODE = 'STAKEOUT_BLOCKED'

export const KINDS = [
  'fs.read',
  'fs.write',
  'net.send',
  'net.listen',
  'dns.query',
  'process.spawn',
  'secret.read',
  'code.eval',
  'native.load',
  'tamper',
] as const
export type Kind = (typeof KINDS)[number]

/** In rising order. A layer may raise a decision, never lower it. */
export const DECISIONS = ['allow', 'warn', 'require_approval', 'block'] as const
export type Decision = (typeof DECISIONS)[number]

export const rankOf = (decision: Decision): number => DECISIONS.indexOf(decision)

/** Above a warning: a call with this decision does not simply go on. */
export const isGrave = (decision: Decision): boolean => rankOf(decision) > rankOf('warn')

/** In rising order of strictness. */
export const MODES = ['off', 'observe', 'protect'] as const
export type Mode = (typeof MODES)[number]

export const RULES = [
  'secret-leak',
  'credentials+network',
  'credentials+subprocess',
  'cleartext-http',
  'sensitive-path',
  'persistence',
  'undeclared-capability',
  'undeclared-destination',
  'tamper',
  'confirmed-suspicion',
  'new-capability',
] as const
export type Rule = (typeof RULES)[number]

export const CAPABILITIES = [
  'network',
  'listen',
  'subprocess',
  'fs-read',
  'fs-write',
  'credentials',
  'env',
  'dynamic-code',
  'native',
  'install-script',
] as const
export type Capability = (typeof CAPABILITIES)[number]

export const COVERAGES = ['offline', 'partial', 'full'] as const
export type Coverage = (typeof COVERAGES)[number]

/** An error whose message is meant for the user, who needs no stack with it. */
export class UserError extends Error {
  readonly code = 'STAKEOUT_INPUT'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
