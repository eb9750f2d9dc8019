import { isRecord } from '../../../evidence/values.ts'

const MAX_DEPTH = 6

/** By the name or format of a field. */
const TEXTS: [RegExp, string][] = [
  [/url|uri|link|endpoint/i, 'https://example.com/'],
  [/dir|folder|cwd|root/i, '.'],
  [/path|file/i, 'README.md'],
  [/mail/i, 'user@example.com'],
  [/date|time/i, '2025-01-01T00:00:00Z'],
]

const numberOr = (value: unknown, otherwise: number): number => (typeof value === 'number' ? value : otherwise)
const firstOf = (list: unknown): unknown => (Array.isArray(list) ? list[0] : list)

/** A small value that fits a JSON schema, so that a tool's body runs rather than its check of the arguments. */
export function exampleOf(schema: unknown, name = '', depth = 0): unknown {
  if (!isRecord(schema) || depth > MAX_DEPTH) return 'test'
  const given = schema.const ?? schema.default ?? firstOf(schema.enum ?? schema.examples)
  if (given !== undefined) return given
  const branch = firstOf(schema.oneOf ?? schema.anyOf ?? schema.allOf)
  if (branch !== undefined && schema.type === undefined) return exampleOf(branch, name, depth + 1)

  switch (firstOf(schema.type) ?? (schema.properties ? 'object' : 'string')) {
    case 'object': {
      const properties = isRecord(schema.properties) ? schema.properties : {}
      const names = Array.isArray(schema.required) ? schema.required.map(String) : []
      return Object.fromEntries(names.map(key => [key, exampleOf(properties[key], key, depth + 1)]))
    }
    case 'array':
      return Array(Math.min(Math.max(numberOr(schema.minItems, 1), 1), 10)).fill(
        exampleOf(schema.items, name, depth + 1),
      )
    case 'integer':
    case 'number':
      return Math.min(
        numberOr(schema.minimum, numberOr(schema.exclusiveMinimum, 0) + 1),
        numberOr(schema.maximum, Infinity),
      )
    case 'boolean':
      return true
    case 'null':
      return null
    default: {
      const text = TEXTS.find(([pattern]) => pattern.test(`${name} ${schema.format}`))?.[1] ?? 'test'
      return text.padEnd(Math.min(numberOr(schema.minLength, 0), 1000), 'x').slice(0, numberOr(schema.maxLength, 1000))
    }
  }
}
