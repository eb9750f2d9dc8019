import type { EventLine } from '../journal/records.ts'
import { printableJson } from '../text.ts'
import { isoTime } from './iso-time.ts'

const NEEDS_ESCAPES = /[^ !#-[\]-~]/

const quoted = (text: string): string => (NEEDS_ESCAPES.test(text) ? printableJson(text) : `"${text}"`)

/**
 * The members of an event's public form, without the braces. Built by hand, since there can be millions: going through
 * an object takes three times as long.
 */
export function eventMembers(line: EventLine): string {
  const { time, plugin, kind, target, count, op, port, program, flagged, blocked, run } = line
  let text = `"time":"${isoTime(time)}","plugin":${quoted(plugin)},"kind":"${kind}","target":${quoted(target)},"count":${count},"op":${quoted(op)}`
  if (port !== undefined) text += `,"port":${port}`
  if (program !== undefined) text += `,"program":${quoted(program)}`
  if (flagged !== undefined) text += `,"flagged":${flagged}`
  if (blocked !== undefined) text += `,"blocked":${blocked}`
  return `${text},"run":${quoted(run)}`
}
