import english from 'zod/v4/locales/en.js'
import type * as z from 'zod/mini'
import { library } from './libraries.ts'
import { isRecord } from './values.ts'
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

/** A `!!js` value in a DSH patch, kept as text in the shape that DSH's loader gives it. */
export interface JsExpression {
  __jsExpr: string
}

export function isJsExpression(value: unknown): value is JsExpression {
  return isRecord(value) && typeof value.__jsExpr === 'string'
}

const jsTag = { tag: 'tag:yaml.org,2002:js', resolve: (text: string): JsExpression => ({ __jsExpr: text }) }

/** @throws UserError that names `origin` and the line, but quotes none of the text: it may hold a secret. */
export function parseYaml(text: string, origin: string): unknown {
  const document = library('yaml').parseDocument(text, { customTags: [jsTag] })
  const [error] = document.errors
  if (!error) {
    try {
      return document.toJS()
    } catch {
      throw new UserError(
        `${origin}: an alias has no anchor, or repeats too often. Put a value that starts with * in quotes.`,
      )
    }
  }
  const cause = error.code.toLowerCase().replaceAll('_', ' ')
  throw new UserError(`${origin}: line ${error.linePos?.[0].line ?? 1} is not valid YAML (${cause})`)
}
