/** Decisions on tool calls, as text. */
import type { CallSummary } from '../call-summary.ts'
import { NOBODY } from '../journal/calls.ts'
import type { DecisionLine } from '../journal/records.ts'
import { clip, plural, printable } from '../text.ts'
import { DECISIONS } from '../words.ts'
import { localTime } from './journal.ts'

const MAX_NAME = 100

/** `quote` wraps each piece of text that a plugin chose. */
export function callSummaryLines(summary: CallSummary, quote: (text: string) => string): string[] {
  const { calls, decisions, enforced, approved, nested, results, rules, owners } = summary
  if (calls + results.read === 0) return ['No tool call is recorded.']
  const counted = (pairs: [string, number][], show: (text: string) => string): string =>
    pairs.map(([name, count]) => `${show(clip(name, MAX_NAME))} ×${count}`).join(', ')
  return [
    `${plural(calls, 'tool call')}: ${DECISIONS.map(decision => `${decisions[decision]} ${decision}`).join(', ')}; ${enforced} enforced, ${approved} approved, ${nested} nested.`,
    `  owners: ${counted(owners, quote)}`,
    ...(rules.length > 0 ? [`  top rules: ${counted(rules, printable)}`] : []),
    ...(results.read > 0
      ? [`  ${plural(results.read, 'result')} from outside: ${results.flagged} flagged, ${results.withheld} withheld`]
      : []),
  ]
}

function outcomeOf({ phase, enforced, approval, decision }: DecisionLine): string {
  if (approval) {
    const answer = approval.by === NOBODY ? 'nobody to ask' : `${approval.outcome} by ${approval.by}`
    return `${answer}${approval.outcome === 'allowed-once' && !approval.honoured ? ', which does not count' : ''}`
  }
  if (enforced) return phase === 'call' ? 'refused' : 'withheld'
  return decision === 'allow' || decision === 'warn' ? '' : 'not enforced'
}

export function decisionText(line: DecisionLine): string {
  const { time, tool, owner, phase, decision, rules, callId } = line
  const subject = `${phase === 'result' ? 'result of ' : ''}${tool} (${owner}, ${callId})`
  const parts = [localTime(time), decision.padEnd(16), subject, rules.join(' '), outcomeOf(line)]
  return printable(parts.filter(Boolean).join('  '))
}
