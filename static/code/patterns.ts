/** Declaring names, and taking values apart into them. */
import type { MemberExpression, Node, PropertyKey } from 'oxc-parser'
import {
  anyMember,
  eraseKey,
  findCell,
  readKey,
  readMember,
  spreadInto,
  writeCell,
  writeKey,
  writeMember,
} from './heap.ts'
import type { Machine } from './machine.ts'
import { isMask } from './origins.ts'
import { cellOf, itemsOf, join, newShape, ref, text, UNKNOWN, withTaints, type Scope, type Value } from './values.ts'

/** A context that reaches code by a way that the analysis cannot follow is still known by its customary name. */
const CONTEXT_NAME = /^_?ctx$|Ctx$/

export function orContext(machine: Machine, name: string, value: Value): Value {
  return value.refs.length === 0 && CONTEXT_NAME.test(name) ? machine.api('ctx') : value
}

export function keyOf(machine: Machine, key: PropertyKey, computed: boolean, scope: Scope): Value {
  return !computed && 'name' in key && typeof key.name === 'string'
    ? text(key.name)
    : machine.walk.evaluate(machine, key, scope)
}

export function namesIn(pattern: Node | null, visit: (name: string) => void): void {
  switch (pattern?.type) {
    case 'Identifier':
      return visit(pattern.name)
    case 'AssignmentPattern':
      return namesIn(pattern.left, visit)
    case 'RestElement':
      return namesIn(pattern.argument, visit)
    case 'Property':
      return namesIn(pattern.value, visit)
    case 'ObjectPattern':
      for (const property of pattern.properties) namesIn(property, visit)
      return
    case 'ArrayPattern':
      for (const element of pattern.elements) namesIn(element, visit)
  }
}

/** Adds to what the variable at the root of `a.b.c` carries, for objects that are kept as plain values, such as a URL. */
export function taintRoot(machine: Machine, node: Node, scope: Scope, { taints }: Value): void {
  if (taints.length === 0) return
  while (node.type === 'MemberExpression') node = node.object
  const cell = node.type === 'Identifier' ? findCell(scope, node.name) : undefined
  if (cell && cell.value.refs.length === 0) writeCell(machine, cell, withTaints(cell.value, taints))
}

function assignMember(machine: Machine, target: MemberExpression, value: Value, scope: Scope): void {
  const object = machine.walk.evaluate(machine, target.object, scope)
  const key = keyOf(machine, target.property, target.computed, scope)
  if (isMask(value)) for (const name of key.texts) eraseKey(machine, object, name)
  writeMember(machine, object, key, value, target.start)
  if (object.texts.length) taintRoot(machine, target, scope, value)
}

function without(machine: Machine, object: Value, keys: string[]): Value {
  if (object === UNKNOWN) return object
  const rest = newShape()
  spreadInto(machine, rest, object)
  for (const key of keys) rest.cells.delete(key)
  return ref(rest)
}

/** With `declare`, each name becomes a new variable of `scope`; without, it is assigned where it already is. */
export function bind(machine: Machine, pattern: Node, value: Value, scope: Scope, declare: boolean): void {
  switch (pattern.type) {
    case 'Identifier': {
      const cell = declare ? undefined : findCell(scope, pattern.name)
      const known = orContext(machine, pattern.name, value)
      if (declare) scope.cells.set(pattern.name, cellOf(known, machine.branch))
      else if (cell) writeCell(machine, cell, known)
      else writeKey(machine, machine.api('globalThis'), pattern.name, known, pattern.start)
      return
    }
    case 'MemberExpression':
      return assignMember(machine, pattern, value, scope)
    case 'AssignmentPattern': {
      const fallback = machine.walk.evaluate(machine, pattern.right, scope)
      const given = value.texts.length > 0 || value.taints.length > 0
      return bind(machine, pattern.left, given ? value : join(value, fallback), scope, declare)
    }
    case 'ObjectPattern': {
      const taken: string[] = []
      for (const property of pattern.properties) {
        if (property.type === 'RestElement')
          bind(machine, property.argument, without(machine, value, taken), scope, declare)
        else {
          const key = keyOf(machine, property.key, property.computed, scope)
          taken.push(...key.texts)
          bind(machine, property.value, readMember(machine, value, key, property.start), scope, declare)
        }
      }
      return
    }
    case 'ArrayPattern': {
      const items = itemsOf(value)
      const any = items ? UNKNOWN : anyMember(machine, value)
      pattern.elements.forEach((element, index) => {
        if (element)
          bind(machine, element, element.type === 'RestElement' ? value : (items?.[index] ?? any), scope, declare)
      })
      return
    }
    case 'RestElement':
      return bind(machine, pattern.argument, value, scope, declare)
    case 'TSParameterProperty':
      bind(machine, pattern.parameter, value, scope, declare)
      return namesIn(pattern.parameter, name =>
        writeKey(machine, machine.frame.self, name, scope.cells.get(name)?.value ?? UNKNOWN, pattern.start),
      )
    case 'TSAsExpression':
    case 'TSNonNullExpression':
    case 'TSSatisfiesExpression':
    case 'TSTypeAssertion':
      return bind(machine, pattern.expression, value, scope, declare)
  }
}

export function readProperty(machine: Machine, object: Value, node: MemberExpression, scope: Scope): Value {
  if (node.computed)
    return readMember(machine, object, machine.walk.evaluate(machine, node.property, scope), node.start)
  const { name } = node.property
  const value = readKey(machine, object, name, node.start)
  return name === 'ctx' ? orContext(machine, name, value) : value
}
