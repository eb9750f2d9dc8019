/** Counts the decisions on the model's tool calls. */
import type { DecisionLine } from './journal/records.ts'
import { type Decision, DECISIONS } from './words.ts'

const MAX_RANKED = 5

export interface CallSummary {
  calls: number
  decisions: Record<Decision, number>
  /** Calls that were held or refused. */
  enforced: number
  /** Of those, the ones that ran after an approval. */
  approved: number
  nested: number
  /** Results from outside that were read, that a rule matched, and that were withheld. */
  results: { read: number; flagged: number; withheld: number }
  /** The commonest, with their counts. */
  rules: [string, number][]
  owners: [string, number][]
}

function ranked(names: string[]): [string, number][] {
  const counts = new Map<string, number>()
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_RANKED)
}

export function summariseCalls(lines: readonly DecisionLine[]): CallSummary {
  const calls = lines.filter(({ phase }) => phase === 'call')
  const results = lines.filter(({ phase }) => phase === 'result')
  const count = (among: DecisionLine[], holds: (line: DecisionLine) => unknown): number => among.filter(holds).length
  const decisions = DECISIONS.map(decision => [decision, count(calls, line => line.decision === decision)])
  return {
    calls: calls.length,
    decisions: Object.fromEntries(decisions) as Record<Decision, number>,
    enforced: count(calls, ({ enforced }) => enforced),
    approved: count(calls, ({ approval }) => approval?.honoured),
    nested: count(calls, ({ rootCallId }) => rootCallId !== undefined),
    results: {
      read: results.length,
      flagged: count(results, ({ rules }) => rules.length > 0),
      withheld: count(results, ({ enforced }) => enforced),
    },
    rules: ranked(lines.flatMap(({ rules }) => rules)),
    owners: ranked(calls.map(({ owner }) => owner)),
  }
}
