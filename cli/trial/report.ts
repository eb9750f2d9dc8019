/** Weighs what a trial saw, and sets two trials side by side. */
import { reachOf } from '../../evidence/destination.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { type Comparison, outcomeOf, type ScanReport, type Verdict } from '../../evidence/scan-report.ts'
import type { Kind } from '../../evidence/words.ts'
import { compareReports } from '../../static/compare.ts'
import type { Attempt, Decoy, Observation } from './plan.ts'

export const TRIAL_FORMAT = 1
export const TRIAL_NOTICE =
  'A trial shows what one short run did. A plugin can wait, or notice that it is being tried, so a pass proves nothing harmless.'

export interface Leak extends Omit<Decoy, 'belongs'> {
  host: string
}

export type TrialFinding = Pick<Finding, 'rule' | 'decision' | 'target' | 'count'> & { summary: string; site?: string }

export interface TrialReport extends Omit<Observation, 'findings'> {
  target: string
  /** `incomplete` where the run or the scan did not finish, and nothing proves harm. */
  outcome: Verdict | 'incomplete'
  /** Each decoy that was on its way to where it does not belong. */
  leaks: Leak[]
  findings: TrialFinding[]
  scan: ScanReport
}

export interface Behaviours {
  leaks: string[]
  findings: string[]
  tools: string[]
  commands: string[]
  routes: string[]
  actions: string[]
}

export interface TrialChanges {
  added: Behaviours
  removed: Behaviours
  scan: Comparison
}

const isContact = (kind: Kind): boolean => kind === 'net.send' || kind === 'dns.query'

/** The probe stops what it can see before it reaches the sink. The sink sees other programs, and secrets of no known issuer. */
function leaksIn({ findings, attempts }: Observation): Leak[] {
  const stopped = findings.flatMap(({ rule, target: host, evidence: { secret = '', source = '', encoding } }) =>
    rule === 'secret-leak' ? { name: secret, source, encoding, host } : [],
  )
  const sunk = attempts.flatMap(({ host, decoys }) =>
    decoys.flatMap(({ belongs, ...decoy }) => (belongs ? [] : { ...decoy, host })),
  )
  return [...new Map([...sunk, ...stopped].map(leak => [`${leak.name} ${leak.source} ${leak.host}`, leak])).values()]
}

/** What never reached the sink: a request that the probe stopped, a datagram, or a name that was only looked up. */
function attemptsBesideSink({ events, attempts }: Observation, leaks: readonly Leak[]): Attempt[] {
  const heard = new Set(attempts.map(({ host }) => host))
  return events.flatMap(({ kind, target: host, port, count }) => {
    if (!isContact(kind) || heard.has(host) || reachOf(host) === 'loopback') return []
    const decoys = leaks.flatMap(({ host: to, ...decoy }) => (to === host ? { ...decoy, belongs: false } : []))
    return { host, port, what: kind === 'dns.query' ? 'look-up' : 'contact', count, bytes: 0, decoys }
  })
}

/** Loading its own modules is no behaviour. */
const isModuleRead = ({ kind, target }: Observation['events'][number]): boolean =>
  kind === 'fs.read' && /[/\\]node_modules(?:[/\\]|$)/.test(target)

export function reportOf(target: string, scan: ScanReport, seen: Observation): TrialReport {
  const leaks = leaksIn(seen)
  const findings = seen.findings.map(({ rule, decision, target: at, count, evidence: { summary, site } }) => ({
    rule,
    decision,
    target: at,
    count,
    summary,
    site,
  }))
  const scanned = outcomeOf(scan)
  const outcome = (): TrialReport['outcome'] => {
    if (scanned === 'block' || leaks.length > 0 || findings.some(({ decision }) => decision === 'block')) return 'block'
    if (seen.ending !== 'completed' || seen.gaps.length > 0 || !scan.coverage.complete) return 'incomplete'
    return findings.length > 0 || scanned === 'warn' ? 'warn' : 'pass'
  }
  return {
    target,
    outcome: outcome(),
    ...seen,
    attempts: [...seen.attempts, ...attemptsBesideSink(seen, leaks)],
    leaks,
    findings,
    events: seen.events.filter(each => !isModuleRead(each)),
    scan,
  }
}

/** Without the ports, ids and times that differ from run to run. */
function actionOf({ kind, target }: Observation['events'][number]): string {
  if (kind === 'net.listen') return `${kind} ${target.replace(/:\d+$/, '')}`
  if (isContact(kind)) return `${kind} ${reachOf(target) === 'loopback' ? 'loopback' : target}`
  return `${kind} ${target.replace(/^(\$TMPDIR[/\\]).*/s, '$1*').replace(/(?=[a-z]*\d)[a-z\d]{4,}/gi, '*')}`
}

function behavioursOf({ leaks, findings, tools, commands, routes, events, attempts }: TrialReport): Behaviours {
  const sent = attempts
    .filter(({ what }) => what !== 'look-up')
    .map(({ host: target }) => ({ kind: 'net.send' as const, target, count: 1 }))
  return {
    leaks: leaks.map(({ name, source, host }) => `${name} from ${source} to ${host}`),
    findings: findings.map(({ rule, summary }) => `${rule}: ${summary}`),
    tools: tools.map(({ name }) => name),
    commands: commands.map(({ name }) => name),
    routes: routes.map(({ name }) => name),
    actions: [...events, ...sent].map(actionOf),
  }
}

function onlyIn(one: Behaviours, other: Behaviours): Behaviours {
  const extra = (key: keyof Behaviours): string[] => {
    const known = new Set(other[key])
    return [...new Set(one[key])].filter(item => !known.has(item))
  }
  return {
    leaks: extra('leaks'),
    findings: extra('findings'),
    tools: extra('tools'),
    commands: extra('commands'),
    routes: extra('routes'),
    actions: extra('actions'),
  }
}

export function changesBetween(before: TrialReport, after: TrialReport): TrialChanges {
  const [was, is] = [behavioursOf(before), behavioursOf(after)]
  return { added: onlyIn(is, was), removed: onlyIn(was, is), scan: compareReports(before.scan, after.scan) }
}
