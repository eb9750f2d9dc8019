/** A report as one JSON object, written as it is read: the totals come after the lines that they count. */
import manifest from '../../package.json' with { type: 'json' }
import type { DecisionLine } from '../journal/records.ts'
import { eventMembers } from '../render/event-json.ts'
import { publicFinding } from '../render/journal.ts'
import { printableJson } from '../text.ts'
import { isoTime } from '../render/iso-time.ts'
import type { Batch } from './merged-journal.ts'
import type { Pieces, Survey } from './survey.ts'

const REPORT_VERSION = 1

const maybeIso = (time: number | undefined): string | undefined => (time === undefined ? undefined : isoTime(time))

const decisionMembers = ({ v: _version, type: _type, time, ...decision }: DecisionLine): string =>
  printableJson({ time: isoTime(time), ...decision }).slice(1, -1)

const members = (object: object): string =>
  Object.entries(object)
    .map(([key, value]) => `"${key}":${printableJson(value)}`)
    .join(',\n')

/** An array with an item on each line. */
function* list<Line>(
  key: string,
  batches: Iterable<Batch<Line>>,
  membersOf: (line: Line) => string,
): Generator<string> {
  let separator = ''
  yield `"${key}":[`
  for (const { source, lines } of batches) {
    const end = `,"source":${printableJson(source.name)}}`
    yield lines.length === 0 ? '' : `${separator}\n{${lines.map(membersOf).join(`${end},\n{`)}${end}`
    if (lines.length > 0) separator = ','
  }
  yield '],\n'
}

export function* asJson(survey: Survey): Pieces {
  const { filter, findings } = survey
  yield `{${members({
    version: REPORT_VERSION,
    tool: { name: manifest.name, version: manifest.version },
    filter: { ...filter, since: maybeIso(filter.since), until: maybeIso(filter.until) },
  })},\n"findings":[`
  for (const [at, finding] of findings.entries()) yield `${at > 0 ? ',' : ''}\n${printableJson(publicFinding(finding))}`
  yield '],\n'
  yield* list('decisions', survey.decisions, decisionMembers)
  yield* list('events', survey.events, eventMembers)
  const digest = yield* survey.finish()
  const { worst, period, totals, plugins, contacts, runs, sources } = digest
  yield `${members({
    worst,
    period: period ? { from: isoTime(period.from), to: isoTime(period.to) } : null,
    totals,
    plugins: plugins.map(plugin => ({ ...plugin, findings: plugin.findings.map(({ id }) => id) })),
    destinations: contacts,
    runs: runs.map(run => ({ ...run, time: isoTime(run.time) })),
    sources,
  })}}\n`
  return digest
}
