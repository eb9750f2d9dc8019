/** Reading a name or a property, by what the code does with it: look at it, test it, or hand it on. */
import type { Node } from 'oxc-parser'
import { CAPABILITY_OF_EFFECT, effectOf, GLOBAL_OBJECTS } from './apis.ts'
import { findCell, ownPath } from './heap.ts'
import { readCell, type Machine } from './machine.ts'
import { readProperty } from './patterns.ts'
import { join, listOf, UNKNOWN, type Scope, type Value } from './values.ts'

function lookUp(machine: Machine, name: string, scope: Scope): Value {
  const cell = findCell(scope, name)
  if (cell) return readCell(machine, cell)
  if (name === 'undefined') return UNKNOWN
  if (name === 'arguments') return listOf([...machine.frame.args])
  if (name === '__dirname' || name === '__filename') return ownPath(machine, name) ?? UNKNOWN
  return join(
    machine.api(GLOBAL_OBJECTS.has(name) ? 'globalThis' : name),
    machine.globals.cells.get(name)?.value ?? UNKNOWN,
  )
}

/** Evaluates something that is only looked at, tested or called, and so is not handed on. */
export function peek(machine: Machine, node: Node, scope: Scope): Value {
  if (node.type === 'Identifier') return lookUp(machine, node.name, scope)
  if (node.type === 'MemberExpression') return readProperty(machine, peek(machine, node.object, scope), node, scope)
  return machine.walk.evaluate(machine, node, scope)
}

/** Evaluates a condition or a side of a comparison. A secret that is read right there goes no further. */
export function test(machine: Machine, node: Node, scope: Scope): Value {
  const value = peek(machine, node, scope)
  for (const { kind, site } of node.type === 'MemberExpression' ? value.taints : []) {
    if (kind === 'secret' && site.offset === node.start && site.file === machine.frame.file)
      machine.note(node.start, { kind: 'presence-test' }, '')
  }
  return value
}

/** A function such as `spawn` that is handed on counts as used, even where the call is out of sight. */
export function handOn(machine: Machine, value: Value, offset: number): Value {
  const first = value.refs[0]
  const effect =
    first?.kind === 'api' && !first.name.startsWith('npm:') && first.name !== 'Function' && effectOf(first.name)
  if (effect) {
    const capability = CAPABILITY_OF_EFFECT[effect]
    machine.note(offset, { kind: 'capability', capability, detail: first.name, mentioned: true }, 'mentioned')
  }
  return value
}
