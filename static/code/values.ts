/** What the analysis knows of a value without running anything: every text, object and origin that it may have. */
import type { ArrowFunctionExpression, Class, Function as FunctionNode } from 'oxc-parser'
import type { Destination } from '../../evidence/destination.ts'
import type { Action, Flow, Site } from './facts.ts'

/** Stands in a text for a part that is not known. */
export const HOLE = '\0'
/** A value with this many texts may have more, so nothing is proved by what it lacks. */
export const MAX_TEXTS = 32
const MAX_REFS = 12
const MAX_TAINTS = 48
export const MAX_TEXT_LENGTH = 1 << 16

export interface Value {
  readonly texts: readonly string[]
  readonly refs: readonly Ref[]
  readonly taints: readonly Taint[]
  readonly number: number | undefined
}

/** Where data came from. */
export interface Taint {
  kind: Flow['kind']
  name: string
  site: Site
  frame: Frame
  issuers?: readonly string[]
  conditional?: boolean
  /** On its way it may have been masked or left out. */
  doubtful?: boolean
  /** `store`: many secrets at once, such as the environment. `key`: a private key or login that belongs at no web host. */
  holds?: 'store' | 'key'
}

/** A variable or a property. Its readers run again when it later gains something that matters. */
export interface Cell {
  value: Value
  readers: Frame[] | undefined
  /** The stretch of straight-line code that declared it, where an assignment replaces the value. */
  branch: number
  ready: boolean
}

export interface Scope {
  cells: Map<string, Cell>
  parent: Scope | undefined
}

/** An object, array, map or module. */
export interface Shape {
  kind: 'shape'
  cells: Map<string, Cell>
  /** What was stored under keys that are not known. */
  rest: Cell | undefined
  /** The elements in order, while all of them are known. */
  items: Value[] | undefined
  /** Prototypes and spread values, asked for whatever this lacks. */
  parents: Value[] | undefined
  /** For an object literal or an instance: the stretch of straight-line code that made it. */
  madeIn: number | undefined
}

export type Callable = FunctionNode | ArrowFunctionExpression

/** What is kept for each function in the source, over all its closures. */
export interface Routine {
  node: Callable
  file: string
  runs: number
  /** How many of its runs are open. */
  active: number
  /** Something that it read has changed since it ran. */
  stale: boolean
  effects: Effects
  results: Map<string, Value> | undefined
}

export interface Closure {
  kind: 'closure'
  routine: Routine
  scope: Scope
  self: Value | undefined
  statics: Shape | undefined
  owner: Template | undefined
  getter: boolean
  result: Value | undefined
  /** Its result for arguments of which nothing is known. */
  plainResult: Value | undefined
}

/** A class. */
export interface Template {
  kind: 'class'
  node: Class
  file: string
  scope: Scope
  statics: Shape
  methods: Shape
  base: Value
  init: Closure | undefined
  instance: Value | undefined
  built: number
}

/** Something from outside the package, by its dotted name: `fs.readFile`, `npm:axios.post`, `ctx.shell.run`. */
export interface Api {
  kind: 'api'
  name: string
}

/** An open request, socket or client. Whatever is handed to it goes to its destinations. */
export interface Connection {
  kind: 'connection'
  api: string
  destinations: Destination[]
  /** It was set up with these, and sends them to any URL that it is later given. */
  carries: readonly Taint[] | undefined
}

/** A function whose effect the analysis supplies, such as a promise's `resolve`. */
export interface Native {
  kind: 'native'
  run(args: readonly Value[]): Value
}

/** A regular expression. */
export interface Pattern {
  kind: 'pattern'
  source: string
}

export type Ref = Shape | Closure | Template | Api | Connection | Native | Pattern

/** What running a function leads to, as far as its callers need to know. */
export interface Effects {
  checksCaller: boolean
  /** It reads Content-Type. Asking for JSON stops plain cross-site posts, though not DNS rebinding. */
  checksType?: boolean
  /** It compares something with a host's name. */
  testsHost?: boolean
  action: Action | undefined
}

/** One run of a function or module. */
export interface Frame {
  file: string
  caller: Frame | undefined
  /** Where the caller called it. */
  offset: number
  closure: Closure | undefined
  args: readonly Value[]
  self: Value
  /** Started by something outside the package, so that it can be started again on its own. */
  entry: boolean
  /** The stretch of straight-line code that it starts with. */
  branch: number
  depth: number
  variables: Scope
  returned: Value
  effects: Effects
}

const NONE: readonly never[] = []

export function valueOf(texts: readonly string[], refs: readonly Ref[], taints: readonly Taint[]): Value {
  return { texts, refs, taints, number: undefined }
}

export const UNKNOWN = valueOf(NONE, NONE, NONE)

export const text = (content: string): Value => valueOf([content], NONE, NONE)
export const ref = (target: Ref): Value => valueOf(NONE, [target], NONE)
export const numeric = (number: number): Value => ({ texts: NONE, refs: NONE, taints: NONE, number })
export const tainted = (taints: readonly Taint[]): Value => (taints.length ? valueOf(NONE, NONE, taints) : UNKNOWN)
export const cellOf = (value: Value, branch = -1, ready = true): Cell => ({ value, readers: undefined, branch, ready })

export function newShape(items?: Value[]): Shape {
  return { kind: 'shape', cells: new Map(), rest: undefined, items, parents: undefined, madeIn: undefined }
}

export const listOf = (items: Value[]): Value => ref(newShape(items))

/** A collection whose elements are all like `element`. */
export function bagOf(element: Value): Value {
  return valueOf(NONE, [{ ...newShape(), rest: cellOf(element) }], NONE)
}

function union<T>(
  a: readonly T[],
  b: readonly T[],
  most: number,
  has: (list: readonly T[], item: T) => boolean,
): readonly T[] {
  if (a.length === 0) return b
  let all = a
  for (const item of b) if (all.length < most && !has(all, item)) all = [...all, item]
  return all
}

const includes = <T>(list: readonly T[], item: T): boolean => list.includes(item)
const includesOrigin = (list: readonly Taint[], { kind, name, doubtful }: Taint): boolean =>
  list.some(other => other.kind === kind && other.name === name && (doubtful || !other.doubtful))

export const mergeTaints = (a: readonly Taint[], b: readonly Taint[]): readonly Taint[] =>
  union(a, b, MAX_TAINTS, includesOrigin)

/** A value that is one or the other. Returns `a` itself where `b` adds nothing. */
export function join(a: Value, b: Value): Value {
  if (a === b || b === UNKNOWN) return a
  if (a === UNKNOWN) return b
  const texts = union(a.texts, b.texts, MAX_TEXTS, includes)
  const refs = union(a.refs, b.refs, MAX_REFS, includes)
  const taints = mergeTaints(a.taints, b.taints)
  const same = texts.length === a.texts.length && refs.length === a.refs.length && taints.length === a.taints.length
  return same && a.number === b.number ? a : valueOf(texts, refs, taints)
}

export const joinAll = (values: readonly Value[]): Value => values.reduce(join, UNKNOWN)

export function withTaints(value: Value, taints: readonly Taint[]): Value {
  return taints.length ? { ...value, taints: mergeTaints(value.taints, taints) } : value
}

export const inDoubt = (value: Value): Value => ({
  ...value,
  taints: value.taints.map(taint => ({ ...taint, doubtful: true })),
})

/** The texts that are known in full. */
export const wholeTexts = ({ texts }: Value): string[] => texts.filter(content => !content.includes(HOLE))

const JUST_A_HOLE = [HOLE]

export function spellings(value: Value): readonly string[] {
  if (value.texts.length) return value.texts
  return value.number === undefined ? JUST_A_HOLE : [String(value.number)]
}

/** Every way to put a text of `a` together with a text of `b`. */
export function combine(a: Value, b: Value, put: (left: string, right: string) => string): Value {
  const taints = mergeTaints(a.taints, b.taints)
  if (a.texts.length === 0 && b.texts.length === 0) return tainted(taints)
  const texts: string[] = []
  for (const right of spellings(b)) {
    for (const left of spellings(a)) {
      if (texts.length < MAX_TEXTS) texts.push(left.length + right.length > MAX_TEXT_LENGTH ? left : put(left, right))
    }
  }
  return valueOf(texts, NONE, taints)
}

const append = (left: string, right: string): string => left + right
export const concat = (a: Value, b: Value): Value => combine(a, b, append)

export function mapTexts(value: Value, change: (content: string) => string): Value {
  if (value.texts.length === 0) return tainted(value.taints)
  return valueOf(
    value.texts.map(content => change(content).slice(0, MAX_TEXT_LENGTH)),
    NONE,
    value.taints,
  )
}

export function shapesOf({ refs }: Value): Shape[] {
  return refs.filter(target => target.kind === 'shape')
}

/** The elements in order, where the value is one list and all of them are known. */
export function itemsOf({ refs }: Value): Value[] | undefined {
  const only = refs.length === 1 ? refs[0] : undefined
  return only?.kind === 'shape' && (only.rest?.value ?? UNKNOWN) === UNKNOWN ? only.items : undefined
}

export const isApi = ({ refs }: Value, name: string): boolean =>
  refs.some(target => target.kind === 'api' && target.name === name)

/** Visits values and what they contain, nearest first, up to `most` of them. */
export function visitDeep(values: readonly Value[], most: number, visit: (value: Value, key: string) => void): void {
  for (const value of values) visit(value, '')
  let shapes: Set<Shape> | undefined
  const enqueue = ({ refs }: Value): void => {
    for (const target of refs) if (target.kind === 'shape') (shapes ??= new Set()).add(target)
  }
  values.forEach(enqueue)
  if (!shapes) return
  /** Says whether there is room for more. Empty cells take some too, or a vast object of them would have no bound. */
  const add = (value: Value, key = ''): boolean => {
    if (value === UNKNOWN) return (most -= 0.1) > 0
    visit(value, key)
    enqueue(value)
    return --most > 0
  }
  for (const { rest, parents, items, cells } of shapes) {
    if (rest && !add(rest.value)) return
    if (parents?.some(parent => !add(parent)) || items?.some(item => !add(item))) return
    for (const [key, cell] of cells) if (!add(cell.value, key)) return
  }
}
