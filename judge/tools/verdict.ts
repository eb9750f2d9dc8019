/** Applies the rules and the operator's entries to what a call would do. */
import type { Config } from '../../evidence/config.ts'
import { hostMatches, normalHost } from '../../evidence/destination.ts'
import { expandHome, isWithin } from '../../evidence/home.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { type Decision, rankOf } from '../../evidence/words.ts'
import type { Act } from './acts.ts'
import { type Concern, entryFor, type Verdict, weigh } from './concerns.ts'
import { resolvePath } from './paths.ts'
import { TOOL_RULES } from './rules/index.ts'
import type { ToolRule } from './rules/rule.ts'
import type { Trace } from './trace.ts'

type Entries = Config['guard']
type Match = Concern & { order: number }

const rulesFor = new Map<string, ToolRule[]>()
for (const rule of TOOL_RULES)
  for (const key of [...rule.on, ...(rule.programs ?? []).map(program => `run ${program}`)])
    getOrCreate(rulesFor, key, () => []).push(rule)

/** The operator's entries by path, host and command that cover an act. */
function entriesFor(
  act: Act,
  { paths, hosts, commands }: Entries,
  { workspace, surroundings }: Trace,
): [string, Decision][] {
  const found: [string, Decision][] = []
  if (act.kind === 'file')
    for (const [path, decision] of Object.entries(paths))
      if (isWithin(resolvePath(workspace, expandHome(path, surroundings.home)), act.path))
        found.push(['path', decision])
  if ('host' in act && act.host !== undefined)
    for (const [pattern, decision] of Object.entries(hosts))
      if (hostMatches(normalHost(pattern), act.host)) found.push(['host', decision])
  for (const [start, decision] of Object.entries(commands)) {
    const [program, ...words] = start.trim().split(/\s+/)
    const startsWith = (given: readonly string[] = []): boolean => words.every((word, at) => given[at] === word)
    if (act.by?.program === program && (startsWith(act.by?.args) || startsWith(act.by?.operands)))
      found.push(['command', decision])
  }
  return found
}

export function verdictOf(trace: Trace, entries: Entries): Verdict {
  const matches = new Map<string, Match>()
  const note = (match: Match): void => {
    if (rankOf(match.decision) > rankOf(matches.get(match.rule)?.decision ?? 'allow')) matches.set(match.rule, match)
  }
  for (const act of trace.acts) {
    const covering = entriesFor(act, entries, trace)
    for (const [key, decision] of covering)
      note({
        decision,
        rule: `operator/${key}`,
        reason: `The operator's entry for this ${key} says so.`,
        order: TOOL_RULES.length,
      })
    const isAllowed = covering.some(([, decision]) => decision === 'allow')
    for (const rule of rulesFor.get(act.kind === 'run' ? `run ${act.command.program}` : act.kind) ?? []) {
      const { id, why, instead } = rule
      const set = entryFor(id, entries)
      // A wide allowance, such as one for the home folder, lifts neither our own protection nor a rule that was raised.
      const isLifted = isAllowed && !id.startsWith('tamper/') && rankOf(set ?? 'allow') <= rankOf(rule.decision)
      if (isLifted || !rule.matches(act, trace.surroundings)) continue
      note({ decision: set ?? rule.decision, rule: id, reason: why, instead, order: TOOL_RULES.indexOf(rule) })
    }
  }
  return weigh([...matches.values()].sort((a, b) => a.order - b.order))
}
