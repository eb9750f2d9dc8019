/** Reads YAML with DSH's own parser and schema. Any other would read some patches differently, and miss their rows. */
import type { Schema, YAMLException } from 'js-yaml'
import { library } from './libraries.ts'
import { isRecord } from './values.ts'
import { UserError } from './words.ts'

/** A `!!js` value in a DSH patch, kept as text in the shape that DSH's loader gives it. */
export interface JsExpression {
  __jsExpr: string
}

export function isJsExpression(value: unknown): value is JsExpression {
  return isRecord(value) && typeof value.__jsExpr === 'string'
}

/** How many more values than characters a text's aliases may come to. */
const MAX_REPEATED = 100_000

let schema: Schema | undefined

function makeSchema(): Schema {
  const { JSON_SCHEMA, Type } = library('js-yaml')
  const construct = (text: string | null): JsExpression => ({ __jsExpr: text ?? '' })
  // Other programs' credential files have tags of their own.
  const anyTag = (['scalar', 'sequence', 'mapping'] as const).map(kind => new Type('', { kind, multi: true }))
  return JSON_SCHEMA.extend([new Type('tag:yaml.org,2002:js', { kind: 'scalar', construct }), ...anyTag])
}

/** An alias is a shared reference, which a walk would follow each time, or for ever. */
function expandsPast(value: unknown, most: number): boolean {
  const found = [value]
  for (const each of found) {
    for (const item of typeof each === 'object' && each ? Object.values(each) : [])
      if (found.push(item) > most) return true
  }
  return false
}

function faultIn(text: string, { reason = 'it cannot be read', mark }: YAMLException): string {
  if (reason.includes('alias')) return 'an alias has no anchor. Put a value that starts with * in quotes.'
  const lines = text.split(/\r\n?|\n/)
  const noBreak = lines.findIndex(line => /(?:^ *-?|:)\u00A0/.test(line))
  if (noBreak >= 0) return `line ${noBreak + 1} is not valid YAML (a no-break space stands for a plain one)`
  // What follows a colon or a quote is the file's own text.
  const cause = reason.replace(/(?::| ["'!]).*/s, '')
  return `${mark ? `line ${mark.line + 1}` : 'it'} is not valid YAML (${cause})`
}

/** @throws UserError that names `origin` and the line, but quotes none of the text: it may hold a secret. */
export function parseYaml(text: string, origin: string): unknown {
  let value: unknown
  try {
    value = library('js-yaml').load(text, { schema: (schema ??= makeSchema()) })
  } catch (error) {
    throw new UserError(`${origin}: ${faultIn(text, error as YAMLException)}`)
  }
  if (text.includes('*') && expandsPast(value, text.length + MAX_REPEATED))
    throw new UserError(`${origin}: an alias repeats too often`)
  return value ?? null
}
