/** Grades the changes between two versions of a schema. What cannot be classed counts as breaking. */
import { clip } from '../../evidence/text.ts'
import { getOrCreate, groupBy } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { canonical, deeper, leavesOf, pointerTo } from '../json.ts'
import { ANNOTATIONS, fieldsOf, listOf, SchemaReader, type Shape, without } from './shapes.ts'

/** In rising order. `breaking` fails old callers. `dangerous` works as before, but may steer the model or reach further. */
export const GRADES = ['info', 'minor', 'dangerous', 'breaking'] as const
export type Grade = (typeof GRADES)[number]

export interface SchemaChange {
  grade: Grade
  /** A path through the data, in which `*` is any item. */
  pointer: string
  change: string
}

/** A caller writes the input and reads the output, so the same change means the opposite on each side. */
const GRADING = {
  input: { narrowed: 'breaking', widened: 'dangerous', added: 'dangerous', required: 'breaking', optional: 'minor' },
  output: { narrowed: 'minor', widened: 'breaking', added: 'minor', required: 'minor', optional: 'breaking' },
} as const

const LOWER_BOUND = /^(?:min|exclusiveMin)(?:imum|Length|Items|Properties)$/
const UPPER_BOUND = /^(?:max|exclusiveMax)(?:imum|Length|Items|Properties)$/
const OTHER_LIMIT = /^(?:pattern|format|multipleOf|uniqueItems|propertyNames)$/

const isSame = (a: unknown, b: unknown): boolean => canonical(a) === canonical(b)
const shown = (value: unknown): string => (value === undefined ? 'none' : clip(JSON.stringify(value), 80))

function onlyIn(values: unknown, others: unknown): unknown[] {
  const known = new Set(listOf(others).map(value => canonical(value)))
  return listOf(values).filter(value => !known.has(canonical(value)))
}

class Comparison {
  readonly changes: SchemaChange[] = []
  readonly #old: SchemaReader
  readonly #new: SchemaReader
  readonly #grades: (typeof GRADING)[keyof typeof GRADING]
  /** A schema may refer to itself. */
  readonly #compared = new Map<unknown, Set<unknown>>()

  constructor(before: unknown, after: unknown, side: keyof typeof GRADING) {
    this.#old = new SchemaReader(before)
    this.#new = new SchemaReader(after)
    this.#grades = GRADING[side]
  }

  note(grade: Grade, pointer: string, change: string): void {
    this.changes.push({ grade, pointer, change })
  }

  schemas(before: unknown, after: unknown, pointer: string, depth: number): void {
    if (typeof before === 'object' && typeof after === 'object') {
      const partners = getOrCreate(this.#compared, before, () => new Set())
      if (partners.has(after)) return
      partners.add(after)
    }
    const [was, is] = [this.#old.shapeOf(before), this.#new.shapeOf(after)]
    this.#annotations(was, is, pointer)
    const olds = this.#old.variantsOf(without(was, ANNOTATIONS))
    const news = this.#new.variantsOf(without(is, ANNOTATIONS))
    const isUnion = olds.length !== 1 || news.length !== 1
    // First the alternatives that are alike, then those that at least share a type.
    const left = this.#pair(olds, news, pointer, depth, (variant, reader) => isUnion && reader.signatureOf(variant))
    const [gone, come] = this.#pair(...left, pointer, depth, ({ type }) => canonical(type))
    for (const { type } of gone)
      this.note(this.#grades.narrowed, pointer, `an alternative was removed (${shown(type)})`)
    for (const { type } of come) this.note(this.#grades.widened, pointer, `an alternative was added (${shown(type)})`)
  }

  /** Compares the variants that have the same key, and gives those that are left on each side. */
  #pair(
    olds: Shape[],
    news: Shape[],
    pointer: string,
    depth: number,
    keyOf: (variant: Shape, reader: SchemaReader) => unknown,
  ): [Shape[], Shape[]] {
    const waiting = groupBy(news.toReversed(), variant => keyOf(variant, this.#new))
    const gone = olds.filter(variant => {
      const partner = waiting.get(keyOf(variant, this.#old))?.pop()
      if (partner) this.#variants(variant, partner, pointer, deeper(depth))
      return !partner
    })
    return [gone, [...waiting.values()].flat()]
  }

  #annotations(was: Shape, is: Shape, pointer: string): void {
    for (const key of ANNOTATIONS.filter(each => !isSame(was[each], is[each])))
      this.note(
        key === 'deprecated' ? 'minor' : 'dangerous',
        pointer,
        `${key} changed from ${shown(was[key])} to ${shown(is[key])}`,
      )
  }

  #variants(was: Shape, is: Shape, pointer: string, depth: number): void {
    this.#annotations(was, is, pointer)
    this.#fields(was, is, pointer, depth)
    for (const key of Object.keys(without({ ...was, ...is }, [...ANNOTATIONS, 'properties', 'required']))) {
      const [before, after] = [was[key], is[key]]
      const isClosing = key === 'additionalProperties' && (before === false) !== (after === false)
      if (isClosing)
        this.#limit(after === false, pointer, `other fields are ${after === false ? 'no longer' : 'now'} allowed`)
      else if (key === 'items' || key === 'additionalProperties') this.schemas(before, after, `${pointer}/*`, depth)
      else if (/^(?:prefixItems|tuple)$/.test(key) && listOf(before).length === listOf(after).length)
        listOf(before).forEach((item, at) => this.schemas(item, listOf(after)[at], pointerTo(pointer, at), depth))
      else if (!isSame(before, after)) this.#keyword(key, before, after, pointer)
    }
  }

  #limit(isNarrower: boolean, pointer: string, change: string): void {
    this.note(this.#grades[isNarrower ? 'narrowed' : 'widened'], pointer, change)
  }

  #keyword(key: string, before: unknown, after: unknown, pointer: string): void {
    const change = `${key} changed from ${shown(before)} to ${shown(after)}`
    const isBound = LOWER_BOUND.test(key) || UPPER_BOUND.test(key)
    if (
      (before === undefined || after === undefined) &&
      (isBound || OTHER_LIMIT.test(key) || /^(?:type|enum)$/.test(key))
    )
      this.#limit(before === undefined, pointer, change)
    else if (isBound) this.#limit(LOWER_BOUND.test(key) === Number(after) > Number(before), pointer, change)
    else if (key === 'type' && isSame([before, after].sort(), ['integer', 'number']))
      this.#limit(after === 'integer', pointer, change)
    else if (key === 'enum') {
      const [lost, gained] = [onlyIn(before, after), onlyIn(after, before)]
      if (lost.length > 0) this.#limit(true, pointer, `enum lost ${shown(lost)}`)
      if (gained.length > 0) this.#limit(false, pointer, `enum gained ${shown(gained)}`)
    } else this.note('breaking', pointer, change)
  }

  #fields(was: Shape, is: Shape, parent: string, depth: number): void {
    const [olds, news] = [fieldsOf(was.properties), fieldsOf(is.properties)]
    const [needed, needs] = [was, is].map(({ required }) => new Set(listOf(required).map(String))) as [
      Set<string>,
      Set<string>,
    ]
    for (const name of new Set([...olds.keys(), ...news.keys(), ...needed, ...needs])) {
      const pointer = pointerTo(parent, name)
      if (olds.has(name) && !news.has(name)) this.note('breaking', pointer, 'the field was removed')
      else if (news.has(name) && !olds.has(name)) {
        const kind = needs.has(name) ? 'a required' : 'an optional'
        this.note(this.#grades[needs.has(name) ? 'required' : 'added'], pointer, `${kind} field was added`)
      } else {
        const state = needs.has(name) ? 'required' : 'optional'
        if (needs.has(name) !== needed.has(name)) this.note(this.#grades[state], pointer, `the field is now ${state}`)
        this.schemas(olds.get(name), news.get(name), pointer, depth)
      }
    }
  }
}

const proseIn = (schema: unknown): string[] =>
  [...leavesOf(schema)].flatMap(([, leaf]) => (typeof leaf === 'string' && /\s/.test(leaf) ? leaf : []))

export function schemaDrift(before: unknown, after: unknown, side: keyof typeof GRADING): SchemaChange[] {
  if (isSame(before, after)) return []
  const comparison = new Comparison(before, after, side)
  const { changes } = comparison
  try {
    comparison.schemas(before, after, '', 0)
  } catch (error) {
    if (!(error instanceof UserError)) throw error
    comparison.note('breaking', '', 'it changed, and is too tangled to compare')
  }
  // A model is sent the whole input schema, the parts that nothing refers to included.
  const isMild = changes.every(({ grade }) => grade === 'minor')
  const [added] = isMild && side === 'input' ? onlyIn(proseIn(after), proseIn(before)) : []
  if (added !== undefined) comparison.note('dangerous', '', `new text: ${shown(added)}`)
  if (changes.length === 0) comparison.note('info', '', 'it is spelled differently, and means the same')
  return [...new Map(changes.map(change => [canonical(change), change])).values()]
}
