/** The sentences that several formats of a report share. */
import { verdictWord } from '../render/journal.ts'
import { plural } from '../text.ts'
import type { Digest } from './survey.ts'
import type { Ruled } from './tallies.ts'

export function outcomeWord(ruled: Ruled): string {
  if (ruled.decision !== 'require_approval') return verdictWord(ruled)
  if (ruled.approved) return 'APPROVED'
  return ruled.enforced ? 'NOT APPROVED' : 'WOULD ASK'
}

/** Why the absence of a finding may prove nothing. */
export function gapsIn({ totals: { damaged, newer }, runs, sources }: Digest): string[] {
  const partial = runs.filter(({ coverage }) => coverage !== 'full').length
  return [
    ...sources.flatMap(({ name, failure }) =>
      failure ? `The source ${name} could not be read in full: ${failure}` : [],
    ),
    ...(damaged > 0 ? [`Skipped ${plural(damaged, 'damaged line')}.`] : []),
    ...(newer > 0 ? [`Skipped ${plural(newer, 'line')} written by a later release. Update stakeout to read all.`] : []),
    ...(partial > 0 ? [`The coverage was not full in ${partial} of ${plural(runs.length, 'run')}.`] : []),
  ]
}
