/** Weighs all that speaks against a tool call, or against its result, into one verdict. */
import type { Config } from '../../evidence/config.ts'
import { familyOf } from '../../evidence/tool-rules.ts'
import { type Decision, rankOf } from '../../evidence/words.ts'

/** Its words are ours, and never hold any part of the call. */
export interface Concern {
  rule: string
  decision: Decision
  reason: string
  /** A safer way. */
  instead?: string
}

export interface Verdict extends Omit<Concern, 'rule'> {
  /** `null` where no rule matched. */
  rule: string | null
  /** Every rule that still holds after the operator's entries, the deciding one first. */
  rules: string[]
}

/** It is recorded even where the operator lets the call through. */
const FAILURE = 'guard/failure'

export const entryFor = (rule: string, { rules }: Config['guard']): Decision | undefined =>
  rules[rule] ?? rules[familyOf(rule)]

/** The concern as the operator's entry for its rule leaves it. */
export const tuned = (concern: Concern, entries: Config['guard']): Concern => ({
  ...concern,
  decision: entryFor(concern.rule, entries) ?? concern.decision,
})

/** The gravest decides, and of equals the first. So nothing here lowers `earlier`. */
export function weigh(concerns: readonly Concern[], earlier?: Verdict): Verdict {
  const ranked = concerns
    .filter(({ decision, rule }) => decision !== 'allow' || rule === FAILURE)
    .sort((a, b) => rankOf(b.decision) - rankOf(a.decision))
  const [first] = ranked
  const rules = ranked.map(({ rule }) => rule)
  if (earlier && rankOf(earlier.decision) >= rankOf(first?.decision ?? 'allow'))
    return { ...earlier, rules: [...earlier.rules, ...rules] }
  if (!first) return { decision: 'allow', rule: null, reason: 'No rule stands against it.', rules }
  const { decision, rule, reason, instead } = first
  return { decision, rule, reason, instead, rules: [...rules, ...(earlier?.rules ?? [])] }
}

/** Judging threw. The error's message is left out, since it may quote the call. */
export const failure = ({ runtime: { failureMode } }: Config): Concern => ({
  rule: FAILURE,
  decision: failureMode === 'deny' ? 'block' : 'allow',
  reason: `Judging the call failed, and failureMode is ${failureMode}.`,
})
