/** A report as one table: a row for each finding, tool decision and event. */
import type { DecisionLine, EventLine } from '../journal/records.ts'
import { printable } from '../text.ts'
import type { ReportFinding } from './findings.ts'
import { isoTime } from '../render/iso-time.ts'
import type { Pieces, Survey } from './survey.ts'

const HEAD =
  'type,time,plugin,kind,target,port,count,op,flagged,enforced,run,source,rule,decision,summary,id,lastTime,cleared,session'
/** Tells a spreadsheet that the file is UTF-8. */
const BYTE_ORDER_MARK = '\uFEFF'

const PLAIN = /^[\w/.][\w/.:@+-]*$/
/** Where a formula could begin: at the cell's start, or after a `;`, which much of the world's spreadsheets split at. */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g

/** One line of text, which no spreadsheet runs. */
function cell(text = ''): string {
  if (text === '' || PLAIN.test(text)) return text
  return `"${printable(text).replace(FORMULA, "$1'").replaceAll('"', '""')}"`
}

function findingRow(finding: ReportFinding): string {
  const { time, plugin, target, count, enforced, run, sources, rule, decision, evidence, id } = finding
  const from = `${cell(run)},${cell(sources.join(', '))}`
  const ruling = `${cell(rule)},${decision},${cell(evidence.summary)},${cell(id)}`
  return `finding,${isoTime(time)},${cell(plugin)},,${cell(target)},,${count},,true,${enforced},${from},${ruling},${isoTime(finding.lastTime)},${finding.cleared},\n`
}

function decisionRow(line: DecisionLine, source: string): string {
  const { time, owner, phase, tool, decision, enforced, run, rules, reason, callId, session } = line
  const ruling = `${cell(rules.join(' '))},${decision},${cell(reason)},${cell(callId)}`
  return `decision,${isoTime(time)},${cell(owner)},tool.${phase},${cell(tool)},,1,,${decision !== 'allow'},${enforced},${cell(run)},${source},${ruling},,,${cell(session)}\n`
}

function eventRow(line: EventLine, source: string): string {
  const { time, plugin, kind, target, port = '', count, op, flagged = false, blocked = false, run } = line
  return `event,${isoTime(time)},${cell(plugin)},${kind},${cell(target)},${port},${count},${cell(op)},${flagged},${blocked},${cell(run)},${source},,,,,,,\n`
}

/** `marked` starts it with a byte-order mark, which a spreadsheet needs and a program on a pipe does not expect. */
export function* asCsv(survey: Survey, marked: boolean): Pieces {
  yield `${marked ? BYTE_ORDER_MARK : ''}${HEAD}\n`
  for (const finding of survey.findings) yield findingRow(finding)
  for (const { source, lines } of survey.decisions)
    yield lines.map(line => decisionRow(line, cell(source.name))).join('')
  for (const { source, lines } of survey.events) {
    const name = cell(source.name)
    yield lines.map(line => eventRow(line, name)).join('')
  }
  return yield* survey.finish()
}
