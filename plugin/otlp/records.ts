/** Findings and journal lines as OpenTelemetry events. */
import { type Attributes, SeverityNumber } from '@opentelemetry/api'
import type { DecisionLine, Finding, LineOf } from '../../evidence/journal/records.ts'
import { verdictWord } from '../../evidence/render/journal.ts'
import { plural, printable } from '../../evidence/text.ts'
import { isRecord } from '../../evidence/values.ts'
import { type Decision, ROW_ID } from '../../evidence/words.ts'

export interface LogRecord {
  eventName: string
  time: number
  severityText: Severity
  severityNumber: SeverityNumber
  body: string
  attributes: Attributes
}

type Severity = 'INFO' | 'WARN' | 'ERROR'
export type ExportedLine = LineOf<'events' | 'runs'> | DecisionLine

const SEVERITIES: Record<Decision, Severity> = { allow: 'INFO', warn: 'WARN', require_approval: 'WARN', block: 'ERROR' }

/** Half of a surrogate pair is not UTF-8, for which a collector may refuse the whole batch. */
const wellFormed = <T>(value: T): T | string => (typeof value === 'string' ? value.toWellFormed() : value)

/** Stores index flat attributes, whose names are dotted and in snake case. */
function flatten(fields: object, prefix: string, attributes: Attributes = {}): Attributes {
  for (const [key, value] of Object.entries(fields)) {
    const name = `${prefix}.${key.replace(/[A-Z]/g, letter => `_${letter.toLowerCase()}`)}`
    if (isRecord(value)) flatten(value, name, attributes)
    else if (value !== undefined) attributes[name] = Array.isArray(value) ? value.map(wellFormed) : wellFormed(value)
  }
  return attributes
}

function record(name: string, time: number, severity: Severity, body: string, fields: object): LogRecord {
  return {
    eventName: `${ROW_ID}.${name}`,
    time,
    severityText: severity,
    severityNumber: SeverityNumber[severity],
    body: printable(body),
    attributes: flatten(fields, ROW_ID),
  }
}

/** `count` is how often it happened since its last record, so that a sum over the records is right. */
export function findingRecord(finding: Finding, count: number): LogRecord {
  const { time: _first, cleared: _cleared, lastTime, ...fields } = finding
  const body = `${verdictWord(finding)}: ${finding.plugin} ${finding.evidence.summary}`
  return record('finding', lastTime, SEVERITIES[finding.decision], body, { ...fields, count })
}

export function lineRecord(line: ExportedLine): LogRecord {
  const { v: _version, type, time, ...fields } = line
  switch (line.type) {
    case 'event': {
      const severity = line.flagged || line.blocked ? 'WARN' : 'INFO'
      return record(type, time, severity, `${line.plugin} ${line.kind} ${line.target}`, fields)
    }
    case 'shed':
      return record(type, time, 'WARN', `${line.plugin} made ${plural(line.count, 'call')} that got no event`, fields)
    case 'decision':
      return record(type, time, SEVERITIES[line.decision], `${line.decision}: ${line.phase} of ${line.tool}`, fields)
    case 'status': {
      const { mode, coverage, problems, plugins, errors } = line
      const severity = coverage === 'full' && problems.length === 0 ? 'INFO' : 'WARN'
      return record(type, time, severity, `mode ${mode}, coverage ${coverage}`, {
        ...fields,
        plugins: plugins.map(({ name }) => name),
        errors: Object.values(errors).reduce((sum, count) => sum + count, 0),
      })
    }
  }
}
