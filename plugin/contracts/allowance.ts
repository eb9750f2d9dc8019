/** Widens a contract by one allowance, and never narrows it: a list that is absent already allows everything. */
import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { destinationOfUrl, normalHost } from '../../evidence/destination.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { type Capability, type Rule, UserError } from '../../evidence/words.ts'
import type { ContractFile } from './contract-file.ts'

export interface Allowance {
  host?: string
  secret?: string
  read?: string
  write?: string
  program?: string
  capability?: Capability
  rule?: Rule
  target?: string
}

const USAGE =
  'give one of --host, --secret with --host, --read, --write, --program, --capability, or --rule with --target'
const NEVER_ACCEPTED: readonly Rule[] = ['secret-leak', 'tamper']

const asPath = (path: string): string => (/^[~$]/.test(path) ? path : resolve(path))

export function allow(file: ContractFile, allowance: Allowance): void {
  const { secret, read, write, program, capability, rule, target } = allowance
  const host = allowance.host && (destinationOfUrl(allowance.host)?.host ?? normalHost(allowance.host))
  const given = [host, read, write, program, capability, rule].filter(Boolean)
  if (given.length !== 1 || (secret && !host) || Boolean(rule) !== Boolean(target)) throw new UserError(USAGE)
  if (rule && NEVER_ACCEPTED.includes(rule))
    throw new UserError(`${rule} cannot be accepted. To let a secret go to a host, use --secret with --host.`)

  const { capabilities, hosts, paths, programs, secrets, accepted } = file.terms
  const lacks = (needed: Capability): boolean => capabilities?.includes(needed) === false
  const widen = (needed: Capability, path: string[], list: string[] | undefined, item: string): void => {
    if (list || lacks(needed)) file.add(path, list, item)
  }
  if (host && secret) file.add(['secrets', secret], secrets?.[secret], host)
  if (host) widen('network', ['hosts'], hosts, host)
  if (read) widen('fs-read', ['paths', 'read'], paths?.read, asPath(read))
  if (write) widen('fs-write', ['paths', 'write'], paths?.write, asPath(write))
  if (program) widen('subprocess', ['programs'], programs, program)
  if (capability && lacks(capability)) file.add(['capabilities'], capabilities, capability)
  if (rule) file.add(['accepted'], accepted, { rule, target })
  file.save()
}

const FLAG = /^--(host|secret|read|write|program|capability|rule|target)$/
/** A word as `shellWord` writes it. */
const WORD = /(?:'[^']*'|\\'|[^\s'\\])+/g

/** The allowance in a finding's own `allow` command, where it has one. */
export function allowanceIn({ plugin, evidence }: Finding): Allowance | undefined {
  const words = (evidence.allow?.match(WORD) ?? []).map(word => word.replace(/'([^']*)'|\\(')/g, '$1$2'))
  const flags = words.splice(4)
  if (!isDeepStrictEqual(words, ['stakeout', 'contract', 'allow', plugin]) || flags.length === 0) return undefined
  const allowance: Record<string, string> = {}
  for (let at = 0; at < flags.length; at += 2) {
    const [name, value] = [FLAG.exec(flags[at] ?? '')?.[1], flags[at + 1]]
    if (!name || !value) return undefined
    allowance[name] = value
  }
  return allowance
}
