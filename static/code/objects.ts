/** Object literals and classes. */
import type * as Syntax from 'oxc-parser'
import { closureOf } from './calls.ts'
import { inherit, readKey, setterKey, spreadInto, writeMember } from './heap.ts'
import { newScope, type Machine } from './machine.ts'
import { keyOf } from './patterns.ts'
import { execute } from './statements.ts'
import { cellOf, newShape, ref, UNKNOWN, type Scope, type Shape, type Template, type Value } from './values.ts'

function define(
  machine: Machine,
  shape: Shape,
  member: { key: Syntax.PropertyKey; computed: boolean; start: number; kind?: string },
  value: Value,
  scope: Scope,
): void {
  const { key, computed, start, kind } = member
  if (kind === 'set') {
    for (const name of keyOf(machine, key, computed, scope).texts) {
      machine.setters.add(name)
      shape.cells.set(setterKey(name), cellOf(value))
    }
  } else if (!computed && key.type === 'Identifier') shape.cells.set(key.name, cellOf(value))
  else writeMember(machine, ref(shape), keyOf(machine, key, computed, scope), value, start)
}

export function evaluateObject(machine: Machine, node: Syntax.ObjectExpression, scope: Scope): Value {
  const shape = newShape()
  const object = ref(shape)
  shape.madeIn = machine.branch
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') {
      spreadInto(machine, shape, machine.walk.evaluate(machine, property.argument, scope))
      continue
    }
    const value = machine.walk.evaluate(machine, property.value, scope)
    const method = property.value.type === 'FunctionExpression' ? value.refs[0] : undefined
    if (method?.kind === 'closure') {
      method.self = object
      method.getter = property.kind === 'get'
    }
    define(machine, shape, property, value, scope)
  }
  return object
}

export function evaluateClass(machine: Machine, node: Syntax.Class, outer: Scope): Value {
  const scope = newScope(outer)
  const base = node.superClass ? machine.walk.evaluate(machine, node.superClass, outer) : UNKNOWN
  const [statics, methods] = [newShape(), newShape()]
  const { file } = machine.frame
  const template: Template = {
    kind: 'class',
    node,
    file,
    scope,
    statics,
    methods,
    base,
    init: undefined,
    instance: undefined,
    built: 0,
  }
  const value = ref(template)
  if (base.refs[0]?.kind !== 'api') {
    inherit(statics, base)
    inherit(methods, readKey(machine, base, 'prototype', node.start))
  }
  if (node.id) scope.cells.set(node.id.name, cellOf(value))
  machine.templates.push(template)
  for (const { expression } of node.decorators ?? []) machine.walk.evaluate(machine, expression, outer)
  for (const member of node.body.body) {
    if (member.type === 'StaticBlock') execute(machine, member, scope)
    else if (member.type === 'MethodDefinition' && member.value.body) {
      const closure = closureOf(machine, member.value, scope)
      closure.owner = template
      closure.getter = member.kind === 'get'
      if (member.static) closure.self = value
      if (member.kind === 'constructor') template.init = closure
      else define(machine, member.static ? statics : methods, member, ref(closure), scope)
    } else if (member.type === 'PropertyDefinition' || member.type === 'AccessorProperty') {
      // The other fields are set on each instance.
      const isPerInstance =
        member.type === 'PropertyDefinition' && !member.static && !member.computed && 'name' in member.key
      if (!isPerInstance)
        define(
          machine,
          member.static ? statics : methods,
          member,
          member.value ? machine.walk.evaluate(machine, member.value, scope) : UNKNOWN,
          scope,
        )
    }
  }
  return value
}
