/** The fields of the line that points from a tool call to its place in a cassette. None holds a value of the call's. */
import * as z from 'zod/mini'
import { callFields } from './calls.ts'

export const MISS_REASONS = [
  'unrecorded',
  'different',
  'used-up',
  'unanswered',
  'cursor-loop',
  'reply',
  'unreadable',
] as const

export const referenceFields = {
  /** Its path. */
  cassette: z.string(),
  /** The row's `serverName`. */
  server: z.string(),
  outcome: z.enum(['recorded', 'replayed', 'passthrough', 'miss']),
  /** The request's line in the cassette, or for a miss the nearest recording's. */
  line: z.optional(z.number()),
  /** `redacted`: equal once its secrets were swapped for their placeholders. */
  match: z.optional(z.enum(['exact', 'redacted'])),
  /** The nth asking of a request that was recorded `recorded` times. */
  occurrence: z.optional(z.number()),
  recorded: z.optional(z.number()),
  reason: z.optional(z.enum(MISS_REASONS)),
  /** Where a miss differs from the nearest recording. */
  paths: z.optional(z.array(z.string())),
}

export const cassetteFields = { ...callFields, ...referenceFields }
