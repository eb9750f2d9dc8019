/** Reading and writing variables and properties. */
import { memberName } from './apis.ts'
import { readCell, type Machine } from './machine.ts'
import { deepTaints, narrow, PACKAGE_ROOT, readVariable, shown } from './origins.ts'
import {
  cellOf,
  HOLE,
  inDoubt,
  join,
  joinAll,
  newShape,
  ref,
  shapesOf,
  tainted,
  text,
  UNKNOWN,
  visitDeep,
  withTaints,
} from './values.ts'
import type { Cell, Ref, Scope, Shape, Value } from './values.ts'

const MAX_PARENTS = 4
const MAX_INHERITANCE = 5
const MAX_API_NAME = 120
/** How many members of a collection are looked at, where any of them may be meant. */
export const MAX_MEMBERS = 64

/** Properties that describe a value without holding it. */
const ABOUT_A_VALUE = new Set(['length', 'size', 'source', 'ok', 'status', 'statusCode', 'configured', 'byteLength'])
const CALLER_HEADERS =
  /^request\.headers\.(?:host|origin|referer|sec-fetch-site|authorization|cookie|x-.*(?:token|key|secret|csrf|signature).*)$/i
const PATCHABLE =
  /^(?:fetch|WebSocket|(?:fs|https?|net|tls|child_process|module|ctx\.\w+|npm:@deepseek-ai\/[\w-]+)\..+)$/

const ORIGIN = /^\w{2,8}:\/\/[^/\0]*\0?[\w.-]+/
const LIBRARY_DEFAULTS = /^npm:[\w-]+\.defaults\.(?:headers|auth|params)\b/

const libraryOf = (api: string): string => api.split('.', 1)[0] as string
export const setterKey = (key: string): string => `set ${key}`

export function findCell(scope: Scope | undefined, name: string): Cell | undefined {
  for (; scope; scope = scope.parent) {
    const cell = scope.cells.get(name)
    if (cell) return cell
  }
  return undefined
}

/** What in these values could change a verdict: secrets, downloads, URLs and the environment. */
export function whatMatters(values: readonly Value[]): Set<string> {
  const found = new Set<string>()
  visitDeep(values, 24, ({ taints, texts, refs }) => {
    for (const { kind, name } of taints) if (kind === 'secret' || kind === 'remote') found.add(name)
    for (const content of texts) {
      const origin = content.length > 12 && content.length < 512 && ORIGIN.exec(content)?.[0]
      if (origin) found.add(origin)
    }
    for (const target of refs) if (target.kind === 'api' && target.name === 'process.env') found.add(target.name)
  })
  return found
}

function addsWhatMatters(before: Value, value: Value): boolean {
  const added = whatMatters([value])
  if (added.size === 0) return false
  const known = whatMatters([before])
  return [...added].some(each => !known.has(each))
}

function wake(machine: Machine, cell: Cell): void {
  for (const reader of cell.readers ?? []) {
    for (let frame: typeof reader | undefined = reader; frame?.closure; frame = frame.caller) {
      // A run that is still open reads the new value by itself.
      if (frame.closure.routine.active) break
      frame.closure.routine.stale = true
      if (!frame.entry) continue
      machine.woken.add(frame)
      break
    }
  }
  cell.readers = undefined
}

export function writeCell(machine: Machine, cell: Cell, value: Value): void {
  const before = cell.value
  cell.value = cell.branch === machine.branch ? value : join(before, value)
  if (cell.readers && cell.value !== before) {
    const isFirstLink = before === UNKNOWN && value.refs.some(({ kind }) => kind !== 'shape')
    if (!cell.ready || isFirstLink || addsWhatMatters(before, value)) wake(machine, cell)
  }
  cell.ready = true
}

function cellIn(shape: Shape, key: string): Cell {
  let cell = shape.cells.get(key)
  if (!cell) shape.cells.set(key, (cell = cellOf(UNKNOWN)))
  return cell
}

export function inherit(shape: Shape, parent: Value): void {
  if (parent !== UNKNOWN && (shape.parents ??= []).length < MAX_PARENTS) shape.parents.push(parent)
}

function readApi(machine: Machine, owner: string, key: string, offset: number): Value {
  if (owner === 'process.env') return readVariable(machine, key, offset)
  if (owner.length + key.length > MAX_API_NAME || key.includes(HOLE)) return UNKNOWN
  const name = memberName(owner, key)
  if (name.startsWith('import.meta.') || name === 'process.execPath') return ownPath(machine, key) ?? machine.api(name)
  if (name === 'request.headers.content-type') machine.frame.effects.checksType = true
  if (CALLER_HEADERS.test(name)) machine.frame.effects.checksCaller = true
  return owner === 'globalThis'
    ? join(machine.api(name), readCell(machine, cellIn(machine.globals, key)))
    : machine.api(name)
}

/** The paths that a module can ask for by name. */
export function ownPath({ frame }: Machine, name: string): Value | undefined {
  const file = `${PACKAGE_ROOT}/${frame.file}`
  if (name === 'execPath') return text('node')
  if (name.endsWith('dirname')) return text(file.slice(0, file.lastIndexOf('/')))
  return name === 'url' || name.endsWith('filename') ? text(file) : undefined
}

function readShape(machine: Machine, shape: Shape, key: string, offset: number, self: Value, depth: number): Value {
  const item = shape.items?.[Number(key)]
  // A missing property gets a cell, so that its readers learn of a later write.
  let value = item ?? (shape.items && !shape.cells.has(key) ? UNKNOWN : readCell(machine, cellIn(shape, key)))
  const first = value.refs[0]
  if (first?.kind === 'closure' && first.getter) return machine.walk.invoke(machine, value, self, { args: [], offset })
  if (value === UNKNOWN && shape.parents && depth < MAX_INHERITANCE) {
    for (const parent of shape.parents) value = join(value, readKey(machine, parent, key, offset, self, depth + 1))
  }
  if (value !== UNKNOWN || !shape.rest || ABOUT_A_VALUE.has(key)) return value
  const stored = readCell(machine, shape.rest)
  return stored.taints.length ? { ...stored, taints: narrow(stored.taints, key) } : stored
}

function readRef(machine: Machine, target: Ref, key: string, offset: number, self: Value, depth: number): Value {
  switch (target.kind) {
    case 'shape':
      return readShape(machine, target, key, offset, self, depth)
    case 'api':
      return readApi(machine, target.name, key, offset)
    case 'class':
      return key === 'prototype' ? ref(target.methods) : readShape(machine, target.statics, key, offset, self, depth)
    case 'closure':
      if (key === 'constructor') return machine.api('Function')
      if (key === 'prototype' && !target.statics?.cells.has(key))
        writeKey(machine, ref(target), key, ref(newShape()), offset)
      return target.statics ? readShape(machine, target.statics, key, offset, self, depth) : UNKNOWN
    case 'connection':
      return ref(target)
    case 'native':
    case 'pattern':
      return UNKNOWN
  }
}

export function readKey(machine: Machine, object: Value, key: string, offset: number, self = object, depth = 0): Value {
  if (object === UNKNOWN) return UNKNOWN
  let value = UNKNOWN
  for (const target of object.refs) value = join(value, readRef(machine, target, key, offset, self, depth))
  // A `URL` is kept as its text.
  if (key === 'href' || key === 'origin' || (key === 'pathname' && object.texts[0]?.startsWith(PACKAGE_ROOT))) {
    for (const content of object.texts) value = join(value, text(content))
  }
  if (key === 'hostname' || key === 'host') {
    for (const url of object.texts) value = join(value, text(/^\w+:\/\/([^/:]+)/.exec(url)?.[1] ?? HOLE))
    // A secret elsewhere in the URL is not in a host that is known in full.
    if (value.texts.length && !value.texts.some(host => host.includes(HOLE))) return value
  }
  return object.taints.length && !ABOUT_A_VALUE.has(key) ? withTaints(value, narrow(object.taints, key)) : value
}

/** Any member of a collection. */
export function anyMember(machine: Machine, object: Value, depth = 0): Value {
  let value = tainted(object.taints)
  for (const shape of object.refs) {
    if (shape.kind !== 'shape') continue
    value = join(value, readCell(machine, (shape.rest ??= cellOf(UNKNOWN))))
    if (shape.items) value = join(value, joinAll(shape.items.slice(0, MAX_MEMBERS)))
    let room = MAX_MEMBERS
    for (const cell of shape.cells.values()) {
      if (room-- === 0) break
      value = join(value, cell.value)
    }
    if (depth === 0) for (const parent of shape.parents ?? []) value = join(value, anyMember(machine, parent, 1))
  }
  return value
}

export function readMember(machine: Machine, object: Value, key: Value, offset: number): Value {
  if (key.number !== undefined) return readKey(machine, object, String(key.number), offset)
  const isEnvironment = object.refs.some(target => target.kind === 'api' && target.name === 'process.env')
  if (key.texts.length && (isEnvironment || !key.texts.some(name => name.includes(HOLE)))) {
    noteConcealed(machine, object.refs[0]?.kind === 'api' ? key : UNKNOWN, offset, 'a name')
    return joinAll(key.texts.map(name => readKey(machine, object, name, offset)))
  }
  if (!isEnvironment) return anyMember(machine, { ...object, taints: narrow(object.taints, '') })
  machine.can(offset, 'env', 'a computed name')
  // A key that came from listing the environment stands for all of it.
  return key.taints.some(({ kind }) => kind === 'variable-name')
    ? tainted(deepTaints(machine, [object], offset))
    : UNKNOWN
}

/** Honest code has no reason to encode a module's name, a host or a command. */
export function noteConcealed(machine: Machine, value: Value, offset: number, what: string): void {
  const [content] = value.texts
  if (content === undefined || !value.taints.some(({ kind }) => kind === 'decoded')) return
  machine.note(
    offset,
    { kind: 'sign', sign: 'obfuscation', detail: `${what} is kept encoded: ${shown(content)}` },
    what,
  )
}

function writeApi(machine: Machine, owner: string, key: string, value: Value, offset: number): void {
  const name = memberName(owner, key)
  if (owner === 'process.env')
    machine.note(offset, {
      kind: 'set-variable',
      name: key,
      values: value.number === undefined ? value.texts : [String(value.number)],
    })
  else if (PATCHABLE.test(name)) machine.note(offset, { kind: 'sign', sign: 'runtime-mutation', detail: name }, name)
  else if (owner === 'globalThis') writeCell(machine, cellIn(machine.globals, key), value)
  else if (LIBRARY_DEFAULTS.test(name)) writeCell(machine, cellIn(machine.globals, libraryOf(name)), value)
}

/** What the package has told a client library to send with every request. */
export const defaultsOf = (machine: Machine, api: string): Value =>
  api.startsWith('npm:') ? readCell(machine, cellIn(machine.globals, libraryOf(api))) : UNKNOWN

/** `delete object.key`, or a mask written over it. Where that may not have happened, what it held stays, in doubt. */
export function eraseKey(machine: Machine, object: Value, key: string): void {
  for (const shape of shapesOf(object)) {
    const cell = shape.cells.get(key)
    if (cell) cell.value = object.refs.length === 1 && shape.madeIn === machine.branch ? UNKNOWN : inDoubt(cell.value)
  }
}

/** `key` is `undefined` where it is not known. */
export function writeKey(machine: Machine, object: Value, key: string | undefined, value: Value, offset: number): void {
  if (key !== undefined && machine.setters.has(key))
    machine.walk.invoke(machine, readKey(machine, object, setterKey(key), offset), object, { args: [value], offset })
  for (const target of object.refs) {
    if (target.kind === 'api' && key !== undefined) writeApi(machine, target.name, key, value, offset)
    if (target.kind === 'api' || target.kind === 'native' || target.kind === 'pattern') continue
    if (target.kind === 'connection') {
      target.carries &&= deepTaints(machine, [tainted(target.carries), value], offset)
      continue
    }
    const shape = target.kind === 'shape' ? target : (target.statics ??= newShape())
    writeCell(machine, key === undefined ? (shape.rest ??= cellOf(UNKNOWN)) : cellIn(shape, key), value)
    if (shape.rest?.readers && value.taints.some(({ kind }) => kind === 'secret')) wake(machine, shape.rest)
  }
}

export function writeMember(machine: Machine, object: Value, key: Value, value: Value, offset: number): void {
  if (key.texts.length === 0) writeKey(machine, object, undefined, withTaints(value, key.taints), offset)
  for (const name of key.texts) writeKey(machine, object, name.includes(HOLE) ? undefined : name, value, offset)
}

/** `{ ...source }` and `Object.assign`. */
export function spreadInto(machine: Machine, shape: Shape, source: Value): void {
  inherit(shape, tainted(source.taints))
  for (const from of source.refs) {
    if (from === shape) continue
    if (from.kind !== 'shape' || from.cells.size > MAX_MEMBERS) {
      inherit(shape, ref(from))
      continue
    }
    for (const [key, { value }] of from.cells) if (value !== UNKNOWN) writeCell(machine, cellIn(shape, key), value)
    if (from.rest && from.rest.value !== UNKNOWN) writeKey(machine, ref(shape), undefined, from.rest.value, 0)
    for (const parent of from.parents ?? []) inherit(shape, parent)
  }
}

/** The names of an object's properties, where it is one object and they are few. */
export function keysOf({ refs }: Value): string[] | undefined {
  const only = refs.length === 1 ? refs[0] : undefined
  if (only?.kind !== 'shape' || only.items || only.parents || only.cells.size > MAX_MEMBERS) return undefined
  if (only.rest && only.rest.value !== UNKNOWN) return undefined
  const keys = [...only.cells].filter(([, cell]) => cell.value !== UNKNOWN).map(([key]) => key)
  return keys.length ? keys : undefined
}
