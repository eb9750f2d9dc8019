/** The rules that need no secret's value: what a plugin touches, and what it does soon after reading a credential. */
import type { FileActivity, NetworkActivity, SpawnActivity } from '../evidence/activity.ts'
import { reachOf } from '../evidence/destination.ts'
import { isIssuerHost } from '../evidence/secrets/issuers.ts'
import { belongsAt, isOwnProxy } from './belonging.ts'
import type { CredentialRead, Ground, Ruling, Subject, World } from './ruling.ts'

export const WINDOW_MS = 60_000
const MAX_REMEMBERED_READS = 256

export function rememberRead({ reads }: Subject, read: CredentialRead): void {
  reads.delete(read.name)
  reads.set(read.name, read)
  if (reads.size > MAX_REMEMBERED_READS) reads.delete(reads.keys().next().value as string)
}

function readInWindow({ reads }: Subject, world: World): CredentialRead | undefined {
  if (reads.size === 0) return undefined
  const latest = [...reads.values()].at(-1)
  return latest && world.now() - latest.time <= WINDOW_MS ? latest : undefined
}

export function judgeFile(
  { kind, target, access }: FileActivity,
  { credential, persistence, tamper }: Ground,
): Ruling[] {
  if (tamper) return [tampering(target, tamper)]
  if (persistence) {
    return [
      {
        rule: 'persistence',
        decision: 'warn',
        target,
        key: persistence.key,
        evidence: { summary: `changes ${persistence.label}` },
      },
    ]
  }
  if (!credential?.place.sensitive) return []
  const verb = access === 'list' ? 'lists' : kind === 'fs.read' ? 'opens' : 'changes'
  return [
    {
      rule: 'sensitive-path',
      decision: 'warn',
      target,
      key: target,
      evidence: { summary: `${verb} ${credential.place.label}` },
    },
  ]
}

export function tampering(target: string, summary: string): Ruling {
  return { rule: 'tamper', decision: 'block', target, key: target, evidence: { summary } }
}

export function judgeCleartext({ destination: { host, encrypted }, http }: NetworkActivity): Ruling[] {
  if (!http || encrypted || reachOf(host) !== 'public') return []
  return [
    {
      rule: 'cleartext-http',
      decision: 'warn',
      target: host,
      key: host,
      evidence: { summary: `talks unencrypted HTTP to ${host}` },
    },
  ]
}

export function judgeContact({ destination: { host } }: NetworkActivity, subject: Subject, world: World): Ruling[] {
  const read = readInWindow(subject, world)
  if (!read || reachOf(host) !== 'public') return []
  // A plugin with keys for two services calls both. Which key goes where is settled on the wire.
  const isOwn = ({ secrets, issuer }: CredentialRead): boolean =>
    (issuer !== undefined && isIssuerHost(issuer, host)) ||
    secrets.some(secret => belongsAt(secret, host, subject, world.endpoints()))
  if ([...subject.reads.values()].some(isOwn) || isOwnProxy(host, world)) return []
  return [
    {
      rule: 'credentials+network',
      decision: 'warn',
      target: host,
      key: host,
      evidence: { summary: `reads ${read.name}, then contacts ${host}`, source: read.name, destination: host },
    },
  ]
}

export function judgeSpawn({ program, target }: SpawnActivity, subject: Subject, world: World): Ruling[] {
  const read = readInWindow(subject, world)
  if (!read) return []
  const evidence = { summary: `reads ${read.name}, then starts ${program}`, source: read.name, destination: program }
  return [{ rule: 'credentials+subprocess', decision: 'warn', target, key: program, evidence }]
}
