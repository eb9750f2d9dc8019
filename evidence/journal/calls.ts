/** The fields of the lines about the model's tool calls. None holds any part of a call's arguments or result. */
import * as z from 'zod/mini'
import { DECISIONS, MODES } from '../words.ts'

export const APPROVAL_OUTCOMES = ['allowed-once', 'rejected', 'cancelled', 'unavailable'] as const

/** Stands for the answerer where nobody was asked. */
export const NOBODY = 'nobody'

export const callFields = {
  session: z.optional(z.string()),
  callId: z.string(),
  tool: z.string(),
}

export const decisionFields = {
  ...callFields,
  /** Set for a call that a program such as `run_code` made. */
  rootCallId: z.optional(z.string()),
  /** Set for a subagent's call. */
  parentSession: z.optional(z.string()),
  /** A plugin's name, `host`, `mcp:SERVER` or `unknown`. */
  owner: z.string(),
  /** `call` is before the tool runs, and `result` after. */
  phase: z.enum(['call', 'result']),
  mode: z.enum(MODES),
  decision: z.enum(DECISIONS),
  /** The call was held or refused, or its result withheld. */
  enforced: z.boolean(),
  /** The deciding one first. */
  rules: z.array(z.string()),
  reason: z.optional(z.string()),
  approval: z.optional(
    z.object({
      outcome: z.enum(APPROVAL_OUTCOMES),
      /** `host` for DSH's own prompt, a plugin's name, or `nobody`. */
      by: z.string(),
      /** Whether the call went on. */
      honoured: z.boolean(),
    }),
  ),
}
