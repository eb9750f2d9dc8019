import english from 'zod/v4/locales/en.js'
import type * as z from 'zod/mini'
import { UserError } from './words.ts'

export interface Problem {
  path: PropertyKey[]
  message: string
}

/** The value that fits the schema, or what is wrong with it. A problem names keys and never repeats a value. */
export function check<T>(schema: z.ZodMiniType<T>, input: unknown): { value: T } | { issues: Problem[] } {
  const result = schema.safeParse(input)
  if (result.success) return { value: result.data }
  // Setting up the messages takes milliseconds, which good input should not pay.
  const { issues } = schema.safeParse(input, { error: english().localeError }).error ?? result.error
  return {
    issues: issues.flatMap(issue =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map(key => ({ path: [...issue.path, key], message: 'unknown key' }))
        : [{ path: issue.path, message: issue.message }],
    ),
  }
}

/** @throws UserError that names `origin` and each offending key. */
export function validate<T>(schema: z.ZodMiniType<T>, input: unknown, origin: string): T {
  const result = check(schema, input)
  if ('value' in result) return result.value
  const lines = result.issues.map(({ path, message }) => `${path.join('.') || 'the top level'}: ${message}`)
  throw new UserError(`${origin}: ${lines.join('; ')}`)
}
