/** DSH ends on any error that nobody handles. A refusal fails one call, and must not take the host down with it. */
import { writeToStandardError } from '../../evidence/disk.ts'
import { printable } from '../../evidence/text.ts'
import { dig } from '../../evidence/values.ts'
import { BLOCKED_CODE, messageOf } from '../../evidence/words.ts'
import { hook, type Plan } from '../hook.ts'

const MAX_CAUSES = 8
const MAX_NOTICES = 5

let notices = 0

/** By its code, since an error that comes from a worker is a copy. */
function contain(error: unknown): boolean {
  for (let depth = 0, cause = error; depth < MAX_CAUSES && cause; depth++, cause = dig(cause, 'cause')) {
    if (dig(cause, 'code') !== BLOCKED_CODE) continue
    const line = `${printable(messageOf(cause))} The plugin did not handle that, and DSH goes on.\n`
    if (notices++ < MAX_NOTICES) writeToStandardError(line)
    return true
  }
  return false
}

/** The plan for a step of a plugin's start, which gives `instead` where the plugin lets a refusal escape. */
export function containing(instead: unknown): Plan {
  const recover = (error: unknown): unknown => {
    if (contain(error)) return instead
    throw error
  }
  return proceed => {
    try {
      const result = proceed()
      return result instanceof Promise ? result.catch(recover) : result
    } catch (error) {
      return recover(error)
    }
  }
}

export function containUnhandledRefusals(): void {
  hook(process, 'emit', 'process.emit', ([event, error]) =>
    (event === 'unhandledRejection' || event === 'uncaughtException') && contain(error) ? () => true : undefined,
  )
}
