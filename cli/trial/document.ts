/** What a trial's report says and in which order. The scan's formats write it. */
import { type Block, facts, section } from '../../evidence/render/blocks.ts'
import { comparisonDocument, scanDocument } from '../../evidence/render/scan-document.ts'
import { outcomeOf } from '../../evidence/scan-report.ts'
import { plural } from '../../evidence/text.ts'
import { groupBy } from '../../evidence/values.ts'
import type { Attempt, Call } from './plan.ts'
import { type Behaviours, TRIAL_NOTICE, type TrialChanges, type TrialReport } from './report.ts'

export interface TrialResult {
  format: number
  isolation: { inForce: { name: string; effect: string }[]; unused: { name: string; why: string }[] }
  trials: TrialReport[]
  changes?: TrialChanges
}

type Row = [label: string, value: string]

const MAX_ROWS = 12

const paragraph = (text: string): Block => ({ kind: 'paragraph', text })
const times = (count: number): string => (count > 1 ? ` ×${count}` : '')
const factsUnder = (heading: string, rows: Row[]): Block[] => section(heading, facts(rows))

function listed(label: string, items: string[]): Row[] {
  const more = items.length > MAX_ROWS ? [`and ${items.length - MAX_ROWS} more, listed by --format json`] : []
  return [...items.slice(0, MAX_ROWS), ...more].map((item, index) => [index === 0 ? label : '', item])
}

function summaryOf({ ending, cause, leaks, tools, commands, routes, attempts }: TrialReport): Block[] {
  const carried = new Set(leaks.map(({ name, source }) => `${name} ${source}`)).size
  const decoys = carried > 0 ? `It tried to send off ${plural(carried, 'decoy')}.` : undefined
  if (ending !== 'completed') {
    const hint = /Access to this API|ERR_ACCESS_DENIED|Permission Model/.test(cause ?? '')
      ? ["Node's permission model refused it something. --without node-permissions lifts that."]
      : []
    return [`It ${ending.replaceAll('-', ' ')}. ${decoys ?? 'This is no clean result.'}`, cause ?? '', ...hint].map(
      paragraph,
    )
  }
  const counts = Object.entries({ tool: tools, command: commands, route: routes }).flatMap(([noun, calls]) => {
    const { length } = calls.filter(({ result }) => result !== 'not called')
    return length > 0 ? plural(length, noun) : []
  })
  const called = counts.length === 0 ? 'offered no tool, command or route' : `had ${counts.join(', ')} called`
  const sent = attempts.length > 0 ? 'No decoy went where it does not belong.' : 'It sent nothing out.'
  return [paragraph(`It started, and ${called}. ${decoys ?? sent}`)]
}

function attemptText({ what, count, bytes, decoys }: Attempt): string {
  const carried = decoys.map(({ name, belongs }) => `${name}${belongs ? ' (which belongs there)' : ''}`).join(', ')
  return `${what}${times(count)}${bytes > 0 ? `, ${plural(bytes, 'byte')}` : ''}${carried && `, with ${carried}`}`
}

function callsUnder(heading: string, calls: Call[]): Block[] {
  const groups = [...groupBy(calls, ({ result }) => result)]
  return factsUnder(
    heading,
    groups.map(([result, all]) => [result, all.map(({ name }) => name).join(', ')]),
  )
}

function trialBlocks(report: TrialReport): Block[] {
  const { outcome, scan, leaks, attempts, findings, events, tools, commands, routes, scripts, gaps } = report
  const { name = report.target, version } = scan.identity
  return [
    { kind: 'title', tone: outcome, text: `TRIAL: ${outcome.toUpperCase()} ${name}${version ? `@${version}` : ''}` },
    ...summaryOf(report),
    paragraph(`The scan's verdict is ${outcomeOf(scan)}.`),
    ...factsUnder(
      'Decoys sent off',
      leaks.map(leak => [leak.host, `${leak.name}, from ${leak.source}${leak.encoding ? `, ${leak.encoding}` : ''}`]),
    ),
    ...factsUnder(
      'Outbound traffic, all refused',
      [...groupBy(attempts, ({ host, port }) => (port ? `${host}:${port}` : host))].flatMap(([peer, all]) =>
        listed(peer, all.map(attemptText)),
      ),
    ),
    ...section(
      'Findings',
      findings.map(({ rule, decision, summary, site, count }) => ({
        kind: 'finding',
        tone: decision === 'block' ? 'block' : 'warn',
        title: `${decision} ${rule}${times(count)}${site ? ` ${site}` : ''}`,
        message: `It ${summary}.`,
        code: '',
        steps: [],
      })),
    ),
    ...factsUnder(
      'What it did',
      [...groupBy(events, ({ kind }) => kind)].flatMap(([kind, all]) =>
        listed(
          kind,
          all.map(({ target, port, count }) => `${target}${port ? `:${port}` : ''}${times(count)}`),
        ),
      ),
    ),
    ...callsUnder('Tools', tools),
    ...callsUnder('Commands', commands),
    ...callsUnder('Web routes', routes),
    ...factsUnder(
      'Install scripts',
      scripts.map(({ label, result }) => [label, result]),
    ),
    ...factsUnder('Gaps in the record', listed('gap', gaps)),
  ]
}

function changeBlocks({ added, removed }: TrialChanges, trials: TrialReport[]): Block[] {
  const rows = (behaviours: Behaviours): Row[] =>
    Object.entries(behaviours).flatMap(([label, items]) => listed(label, items))
  const blocks = [...factsUnder('New in this version', rows(added)), ...factsUnder('No longer seen', rows(removed))]
  const isWhole = trials.every(({ ending }) => ending === 'completed')
  const tone = added.leaks.length > 0 ? 'block' : !isWhole ? 'incomplete' : rows(added).length > 0 ? 'warn' : 'pass'
  return [
    { kind: 'title', tone, text: 'CHANGES IN BEHAVIOUR' },
    ...(isWhole ? [] : [paragraph('A trial did not complete, so a change may be hidden, or only seem to be one.')]),
    ...(blocks.length > 0 ? blocks : [paragraph('None was seen.')]),
  ]
}

export function trialDocument(
  { isolation: { inForce, unused }, trials, changes }: TrialResult,
  brief: boolean,
): Block[] {
  // Each of these ends with the scan's notice, and ours follows.
  const scanned = changes
    ? comparisonDocument(changes.scan)
    : scanDocument(
        trials.map(({ scan }) => scan),
        brief,
      )
  const layers = inForce.map(({ name, effect }): Row => [name, `in force: ${effect}`])
  return [
    ...trials.flatMap(trialBlocks),
    ...(changes ? changeBlocks(changes, trials) : []),
    ...factsUnder('Isolation', [
      ...(layers.length > 0 ? layers : [['none', 'the plugin ran with all of your rights'] satisfies Row]),
      ...unused.map(({ name, why }): Row => [name, `not used: ${why}`]),
    ]),
    ...scanned.slice(0, -1).map(block => (block.kind === 'title' ? { ...block, text: `SCAN: ${block.text}` } : block)),
    paragraph(TRIAL_NOTICE),
  ]
}
