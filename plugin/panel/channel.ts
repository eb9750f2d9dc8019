import { messageOf, ROW_ID } from '../../evidence/words.ts'
import type { Reply } from './answers.ts'

export const CHANNEL = `/${ROW_ID}`

/** Carries an unlocked standalone page's key. Not a cookie, since every port of a host is sent those. */
export const KEY_HEADER = 'x-stakeout-key'

export const refusal = (cause: unknown): Reply => ({
  ok: false,
  error: { code: 'internal', message: messageOf(cause), details: {} },
})

export function valueOf<Value>(reply: Reply<Value>): Value {
  if (!reply.ok) throw new Error(reply.error.message)
  return reply.value
}
