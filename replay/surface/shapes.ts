/** Reads a schema for what it means, through `$ref`, `allOf` and unions, so that a respelling is no change. */
import { dig, isRecord } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { canonical, deeper } from '../json.ts'
import { resolveReference } from './references.ts'

export type Shape = Record<string, unknown>

/** These describe a value, and do not limit it. */
export const ANNOTATIONS = ['description', 'title', 'default', 'examples', '$comment', 'deprecated']
/** The work that a schema may cause, for each of its characters. References can multiply it without end. */
const EFFORT = 20

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
export const fieldsOf = (value: unknown): Map<string, unknown> => new Map(isRecord(value) ? Object.entries(value) : [])

export function without(shape: Shape, keys: readonly string[]): Shape {
  return Object.fromEntries(Object.entries(shape).filter(([key]) => !keys.includes(key)))
}

/** What fits both. Limits that cannot be merged are kept side by side under a keyword of their own. */
function merged(first: Shape, second: Shape): Shape {
  const shape = fieldsOf(first)
  for (const [key, value] of Object.entries(second)) {
    const own = shape.get(key)
    if (own === undefined) shape.set(key, value)
    else if (key === 'required') shape.set(key, [...listOf(own), ...listOf(value)])
    else if (key === 'properties') {
      const fields = fieldsOf(own)
      for (const [name, field] of fieldsOf(value))
        fields.set(name, fields.has(name) ? { allOf: [fields.get(name), field] } : field)
      shape.set(key, Object.fromEntries(fields))
    } else if (!ANNOTATIONS.includes(key) && canonical(own) !== canonical(value))
      shape.set(`allOf ${key}`, [...listOf(shape.get(`allOf ${key}`)), value])
  }
  return Object.fromEntries(shape)
}

export class SchemaReader {
  readonly #root: unknown
  #effort: number

  constructor(root: unknown) {
    this.#root = root
    this.#effort = EFFORT * (canonical(root).length + 100)
  }

  /** @throws UserError if references lead in a circle, or multiply beyond reason. */
  shapeOf(schema: unknown, depth = 0): Shape {
    this.#charge(schema)
    if (!isRecord(schema)) return schema === false ? { not: {} } : Array.isArray(schema) ? { tuple: schema } : {}
    const target = typeof schema.$ref === 'string' ? resolveReference(this.#root, schema.$ref) : undefined
    const own = without(schema, [
      'allOf',
      'const',
      '$defs',
      'definitions',
      '$schema',
      '$id',
      ...(target === undefined ? [] : ['$ref']),
    ])
    const parts = [target, ...listOf(schema.allOf), 'const' in schema ? { enum: [schema.const] } : undefined]
    return parts
      .filter(part => part !== undefined)
      .reduce<Shape>((shape, part) => this.#merged(shape, this.shapeOf(part, deeper(depth))), own)
  }

  /** The alternatives, each of one type at most. */
  variantsOf(shape: Shape, depth = 0): Shape[] {
    this.#charge(shape)
    const union = ['anyOf', 'oneOf'].find(key => Array.isArray(shape[key]))
    if (union === undefined)
      return Array.isArray(shape.type)
        ? shape.type.map(type => (type === 'null' ? { type } : { ...shape, type }))
        : [shape]
    return listOf(shape[union]).flatMap(branch =>
      this.variantsOf(this.#merged(this.shapeOf(branch), without(shape, [union])), deeper(depth)),
    )
  }

  #merged(first: Shape, second: Shape): Shape {
    const shape = merged(first, second)
    this.#charge(shape)
    return shape
  }

  #charge(schema: unknown): void {
    this.#effort--
    for (const part of Object.values(isRecord(schema) ? without(schema, ['$defs', 'definitions']) : {}))
      this.#effort -= 1 + (typeof part === 'object' ? Object.keys(part ?? {}).length : 0)
    if (this.#effort < 0) throw new UserError('the schema is too tangled')
  }

  /** What tells one alternative from the others: its type, and the fields that have one fixed value. */
  signatureOf(variant: Shape): string {
    const tags = [...fieldsOf(variant.properties)].flatMap(([name, field]) => {
      const values = listOf(dig(this.shapeOf(field), 'enum'))
      return values.length === 1 ? `${name}=${canonical(values[0])}` : []
    })
    return canonical([variant.type, listOf(variant.enum).length === 1 ? variant.enum : null, tags.sort()])
  }
}
