/**
 * Reading the stack is half of what watching a request costs, which can be felt only in a loop on loopback. So once the
 * stack has agreed with the scope for `STREAK` requests in a row to one such origin, the scope alone decides until the
 * next flush.
 */
import { addressText, destinationOfUrl, reachOf } from '../evidence/destination.ts'
import { dig } from '../evidence/values.ts'
import { type Actor, actorAt } from './attribution.ts'
import type { Callable } from './hook.ts'
import { probe } from './observer.ts'
import type { Owner } from './owners.ts'
import { STREAK } from './streak.ts'

const ORIGIN = /^\w+:\/\/[^/\\?#]*/

let streak: { owner: Owner; origin: string; epoch: number; length: number } | undefined

/** `to` is a URL, a request, or the options of one. */
export function originOfRequest(to: unknown): string {
  const url = typeof to === 'string' ? to : (dig(to, 'origin') ?? dig(to, 'url'))
  if (url !== undefined) return ORIGIN.exec(String(url))?.[0] ?? ''
  return `http://${addressText(String(dig(to, 'hostname') ?? dig(to, 'host') ?? 'localhost'), dig(to, 'port'))}`
}

/** Who makes a request from within a plugin's scope. */
export function senderInScope(scope: Actor, to: unknown, trap: Callable): Actor | undefined {
  const { owner } = scope
  const origin = originOfRequest(to)
  const { epoch } = probe.observer.ring
  if (streak?.owner !== owner || streak.origin !== origin || streak.epoch !== epoch)
    streak = { owner, origin, epoch, length: 0 }
  if (streak.length === STREAK) return scope
  const actor = actorAt(trap)
  streak.length = actor?.owner === owner ? streak.length + 1 : 0
  if (streak.length === STREAK && reachOf(destinationOfUrl(origin)?.host ?? '') !== 'loopback') streak.length = 0
  return actor
}
