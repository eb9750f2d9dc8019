/** The fields of the line that points from a tool call to its place in a cassette. */
import * as z from 'zod/mini'
import { callFields } from './calls.ts'

export const cassetteFields = {
  ...callFields,
  cassette: z.string(),
}
