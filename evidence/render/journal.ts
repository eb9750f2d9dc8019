/** Events and findings as lines for a terminal, and as objects for programs. */
import type { EventLine, Finding } from '../journal/records.ts'
import { printable } from '../text.ts'
import { isoTime } from './iso-time.ts'

const two = (value: number): string => String(value).padStart(2, '0')

export function localTime(time: number): string {
  const at = new Date(time)
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())} ${two(at.getHours())}:${two(at.getMinutes())}:${two(at.getSeconds())}`
}

const times = (count: number): string => (count > 1 ? ` ×${count}` : '')

export type PublicFinding = Omit<Finding, 'time' | 'lastTime'> & { time: string; lastTime: string }

export function publicFinding({ time, lastTime, ...finding }: Finding): PublicFinding {
  return { time: isoTime(time), ...finding, lastTime: isoTime(lastTime) }
}

export function eventText({ time, plugin, kind, op, target, port, count, flagged, blocked }: EventLine): string {
  const mark = blocked ? '  BLOCKED' : flagged ? '  FLAGGED' : ''
  return printable(
    `${localTime(time)}  ${plugin}  ${kind.padEnd(13)} ${target}${port ? `:${port}` : ''}  (${op}${times(count)})${mark}`,
  )
}

export function verdictWord({ decision, enforced }: Pick<Finding, 'decision' | 'enforced'>): string {
  if (enforced) return 'BLOCKED'
  if (decision === 'require_approval') return 'HELD'
  return decision === 'block' ? 'WOULD BLOCK' : decision.toUpperCase()
}

export function findingText(finding: Finding): string {
  const { id, plugin, rule, target, count, lastTime, cleared, evidence } = finding
  const details = {
    target,
    secret: evidence.secret && `${evidence.secret}, from ${evidence.source}`,
    encoding: evidence.encoding,
    'called at': evidence.site,
    'its scan': evidence.scan,
    'to allow': evidence.allow,
  }
  return [
    `${verdictWord(finding)}  ${plugin} ${evidence.summary}`,
    `  ${rule}${times(count)}, ${localTime(lastTime)}, id ${id}${cleared ? ', cleared' : ''}`,
    ...Object.entries(details).flatMap(([label, text]) => (text ? `  ${`${label}:`.padEnd(11)}${text}` : [])),
  ]
    .map(printable)
    .join('\n')
}
