/** What a set of limits leaves of each capability, and whether one set allows more than another. */
import type { Limits } from '../../../evidence/contract.ts'
import { hostMatches } from '../../../evidence/destination.ts'
import { CAPABILITIES, type Capability } from '../../../evidence/words.ts'
import { listFor } from '../../../judge/contracts.ts'
import type { Grant } from '../answers.ts'

/** A contract sets no limit on the others at run time. */
export const LIMITED: readonly Capability[] = CAPABILITIES.filter(each => each !== 'env' && each !== 'install-script')

export function grantOf(limits: Limits, capability: Capability): Grant {
  return listFor(capability, limits) ?? (limits.capabilities?.includes(capability) === false ? [] : 'any')
}

/** Errs towards yes. A path inside an allowed folder counts as more, since it can be made a link that leads out. */
export function allowsMore(next: Limits, current: Limits): boolean {
  return LIMITED.some(capability => {
    const [wanted, held] = [grantOf(next, capability), grantOf(current, capability)]
    if (held === 'any') return false
    const isHeld = (item: string): boolean =>
      held.some(other => other === item || (capability === 'network' && hostMatches(other, item)))
    return wanted === 'any' || !wanted.every(isHeld)
  })
}
