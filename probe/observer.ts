/** The probe's one way out. It sees and names; whoever installs it decides. */
import type { Activity, FileActivity } from '../evidence/activity.ts'
import type { Vault } from '../evidence/secrets/vault.ts'
import { BLOCKED_CODE, type Capability } from '../evidence/words.ts'
import type { Actor } from './attribution.ts'
import type { Owner } from './owners.ts'
import type { Ring, Slot } from './ring.ts'

export interface Verdict {
  /** A rule has a stake in this call, so each repeat of it must be judged too. */
  notable: boolean
  /** It is part of a red line. */
  flagged: boolean
  /** Why the call must fail. */
  refusal?: string
}

export interface Observer {
  ring: Ring
  /** The known secrets. `fresh` first looks for ones that were set since the last time. */
  vault(fresh?: boolean): Vault
  judge(actor: Actor, activity: Activity): Verdict
  /** For more data of a call that `judge` has seen, and for the host's requests to a planted endpoint. */
  judgePayload(actor: Actor, activity: Activity): Verdict
  /** A plugin has called a host service that uses this capability for it. */
  delegated(actor: Actor, capability: Capability, target: string): void
  /** Whether a red line, or the contract of `owner`, could have a stake in this call. Others may go unjudged. */
  watches(activity: FileActivity, owner?: Owner): boolean
  /** Whether the host may be calling this host with a key of the operator's, as it does a model's endpoint. */
  isServiceHost(host: string): boolean
  /** The plugin that pointed the host at this endpoint, if one did. */
  planterOf(host: string): Owner | undefined
  /** The variables that make a Node child watch itself as this plugin, given those it was going to get. */
  childVariables(owner: Owner, env: Record<string, string | undefined>): Record<string, string>
  /** What a worker thread needs to do the same. */
  workerHandoff(owner: Owner): unknown
  /** The process is about to end with no `exit` event. */
  flush(): void
}

/** Reachable only inside the bundle. `active` is false while the mode is `off`. */
export const probe = { active: false, observer: undefined as unknown as Observer }

export class Refusal extends Error {
  readonly code = BLOCKED_CODE
}

function refusalOf({ refusal }: Verdict): Refusal | undefined {
  return refusal === undefined ? undefined : new Refusal(refusal)
}

export interface Outcome {
  /** What the call must fail with. */
  refusal?: Refusal
  /** Where to count repeats that need no judging. */
  slot?: Slot
}

/** Has one call judged and recorded. */
export function report(actor: Actor, activity: Activity): Outcome {
  const verdict = probe.observer.judge(actor, activity)
  const slot = probe.observer.ring.record(actor.owner.name, activity, verdict)
  return { refusal: refusalOf(verdict), slot: verdict.notable ? undefined : slot }
}

/** Has a step judged that belongs to a call with an event of its own. */
export function reportStep(actor: Actor, activity: Activity): Refusal | undefined {
  return refusalOf(probe.observer.judge(actor, activity))
}

export function reportPayload(actor: Actor, activity: Activity): Refusal | undefined {
  return activity.sightings?.length ? refusalOf(probe.observer.judgePayload(actor, activity)) : undefined
}
