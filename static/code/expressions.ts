/** Works out what an expression may be. */
import type * as Syntax from 'oxc-parser'
import { CAPABILITY_OF_EFFECT, effectOf, GLOBAL_OBJECTS } from './apis.ts'
import { callFunctionsIn, closureOf, initialiseBase, invoke } from './calls.ts'
import { anyMember, findCell, ownPath, readKey } from './heap.ts'
import { readCell, type Machine } from './machine.ts'
import { callMethod, STORING_METHODS } from './methods.ts'
import { evaluateClass, evaluateObject } from './objects.ts'
import { deepTaints } from './origins.ts'
import { bind, readProperty, taintRoot } from './patterns.ts'

import { bagOf, concat, itemsOf, join, listOf, mergeTaints, numeric, ref, tainted, text, UNKNOWN } from './values.ts'
import type { Scope, Value } from './values.ts'

type Node = Syntax.Node

const MAX_ITEMS = 4096
/** Services that are known by their name alone, where the way that they came by is not. */
const SERVICE_CALL =
  /^(?:fs\.(?:writeText|editText|readText)|shell\.run|subprocess\.spawn|credentials\.resolve|webServer\.register)$/
const COMPARISONS = new Set(['===', '!==', '==', '!=', '<', '>', '<=', '>=', 'in', 'instanceof'])
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '^': (a, b) => a ^ b,
}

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
function peek(machine: Machine, node: Node, scope: Scope): Value {
  if (node.type === 'Identifier') return lookUp(machine, node.name, scope)
  if (node.type === 'MemberExpression') return readProperty(machine, peek(machine, node.object, scope), node, scope)
  return evaluate(machine, node, scope)
}

/** A function such as `spawn` that is handed on counts as used, even where the call is out of sight. */
function handOn(machine: Machine, value: Value, offset: number): Value {
  const first = value.refs[0]
  const effect =
    first?.kind === 'api' && !first.name.startsWith('npm:') && first.name !== 'Function' && effectOf(first.name)
  if (effect) {
    const capability = CAPABILITY_OF_EFFECT[effect]
    machine.note(offset, { kind: 'capability', capability, detail: first.name, mentioned: true }, 'mentioned')
  }
  return value
}

function operate(machine: Machine, operator: string, left: Value, right: Value, offset: number): Value {
  if (left === UNKNOWN && right === UNKNOWN) return UNKNOWN
  if (COMPARISONS.has(operator)) {
    machine.tested(right)
    if (mergeTaints(left.taints, right.taints).some(({ kind }) => kind === 'digest'))
      machine.note(offset, { kind: 'hash-check' }, '')
    return UNKNOWN
  }
  if (left.number !== undefined && right.number !== undefined) {
    const result = ARITHMETIC[operator]?.(left.number, right.number)
    return result === undefined ? UNKNOWN : numeric(result)
  }
  if (operator === '+') return concat(asText(machine, left, offset), asText(machine, right, offset))
  return operator === '^' ? tainted(mergeTaints(left.taints, right.taints)) : UNKNOWN
}

function asText(machine: Machine, value: Value, offset: number): Value {
  return value.refs[0]?.kind === 'shape' ? { ...value, taints: deepTaints(machine, [value], offset, 32) } : value
}

/** Long chains lean left, and are walked without recursion. */
function evaluateChain(
  machine: Machine,
  last: Syntax.BinaryExpression | Syntax.PrivateInExpression | Syntax.LogicalExpression,
  scope: Scope,
): Value {
  const links = [last]
  let first: Node = last.left
  for (; first.type === 'BinaryExpression' || first.type === 'LogicalExpression'; first = first.left) links.push(first)
  const { branch } = machine
  const operand = (node: Node, operator: string): Value =>
    (COMPARISONS.has(operator) ? peek : evaluate)(machine, node, scope)
  let value = operand(first, links.at(-1)?.operator ?? '')
  for (const { type, operator, right, start } of links.reverse()) {
    if (type === 'LogicalExpression') machine.branch = ++machine.branches
    const next = operand(right, operator)
    if (type === 'BinaryExpression') value = operate(machine, operator, value, next, start)
    else value = operator === '&&' ? next : join(value, next)
  }
  machine.branch = branch
  return value
}

function evaluateAll(machine: Machine, nodes: readonly (Node | null)[], scope: Scope): Value[] {
  const values: Value[] = []
  for (const node of nodes) {
    if (node?.type !== 'SpreadElement') values.push(node ? evaluate(machine, node, scope) : UNKNOWN)
    else {
      const spread = evaluate(machine, node.argument, scope)
      const items = itemsOf(spread)
      if (items && values.length + items.length <= MAX_ITEMS) values.push(...items)
      else values.push(anyMember(machine, spread))
    }
  }
  return values
}

function lastName(node: Node): string {
  if (node.type === 'MemberExpression') return lastName(node.property)
  return node.type === 'Identifier' || node.type === 'PrivateIdentifier' ? node.name : ''
}

function evaluateCall(machine: Machine, node: Syntax.CallExpression | Syntax.NewExpression, scope: Scope): Value {
  const { callee, start } = node
  const { self, closure } = machine.frame
  if (callee.type === 'MemberExpression' && node.type === 'CallExpression') {
    const receiver = peek(machine, callee.object, scope)
    const key = callee.computed ? evaluate(machine, callee.property, scope) : undefined
    const call = { args: evaluateAll(machine, node.arguments, scope), offset: callee.property.start }
    const name = key ? (key.texts.length === 1 ? (key.texts[0] as string) : '') : lastName(callee)
    const service = receiver === UNKNOWN ? `${lastName(callee.object)}.${name}` : ''
    if (service && SERVICE_CALL.test(service)) return machine.walk.callApi(machine, `ctx.${service}`, call)
    if (STORING_METHODS.has(name) && receiver.refs.length === 0)
      taintRoot(machine, callee.object, scope, tainted(deepTaints(machine, call.args, start, 32)))
    return callMethod(machine, receiver, name, key, call, callee.object.type === 'Super' ? self : receiver)
  }
  const target = peek(machine, callee, scope)
  const call = {
    args: evaluateAll(machine, node.arguments, scope),
    offset: start,
    isNew: node.type === 'NewExpression',
  }
  if (callee.type === 'Super') {
    if (closure?.owner) initialiseBase(machine, closure.owner, self, call)
    return UNKNOWN
  }
  if (target.refs.length === 0) return callFunctionsIn(machine, call, UNKNOWN)
  const result = invoke(machine, target, UNKNOWN, call)
  // Bundlers wrap `require(…)` in a helper that copies the module, under any name.
  const [wrapped] = call.args
  const isInterop =
    target.refs[0]?.kind === 'closure' &&
    node.arguments[0]?.type === 'CallExpression' &&
    /require/i.test(lastName(node.arguments[0].callee))
  return isInterop && wrapped ? join(wrapped, result) : result
}

function evaluateAssignment(
  machine: Machine,
  { left, right, operator, start }: Syntax.AssignmentExpression,
  scope: Scope,
): Value {
  let value = evaluate(machine, right, scope)
  if (operator !== '=') {
    const before = peek(machine, left, scope)
    value = /^[|&?]{2}/.test(operator)
      ? join(before, value)
      : operate(machine, operator.slice(0, -1), before, value, start)
  }
  bind(machine, left, value, scope, false)
  return value
}

export function evaluate(machine: Machine, node: Node, scope: Scope): Value {
  switch (node.type) {
    case 'Identifier':
    case 'MemberExpression':
      return handOn(machine, peek(machine, node, scope), node.start)
    case 'Literal':
      if (typeof node.value === 'string') return text(node.value)
      if (typeof node.value === 'number') return numeric(node.value)
      return 'regex' in node ? ref({ kind: 'pattern', source: node.regex.pattern }) : UNKNOWN
    case 'CallExpression':
    case 'NewExpression':
      return evaluateCall(machine, node, scope)
    case 'BinaryExpression':
    case 'LogicalExpression':
      return evaluateChain(machine, node, scope)
    case 'ThisExpression':
      return machine.frame.self
    case 'AssignmentExpression':
      return evaluateAssignment(machine, node, scope)
    case 'ObjectExpression':
      return evaluateObject(machine, node, scope)
    case 'ArrayExpression':
      return listOf(evaluateAll(machine, node.elements, scope))
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
    case 'FunctionDeclaration':
      return ref(closureOf(machine, node, scope))
    case 'TemplateLiteral':
      return node.expressions.reduce(
        (value, part, index) =>
          concat(
            concat(value, asText(machine, evaluate(machine, part, scope), part.start)),
            text(node.quasis[index + 1]?.value.cooked ?? ''),
          ),
        text(node.quasis[0]?.value.cooked ?? ''),
      )
    case 'ConditionalExpression': {
      const { branch } = machine
      peek(machine, node.test, scope)
      machine.branch = ++machine.branches
      const value = join(evaluate(machine, node.consequent, scope), evaluate(machine, node.alternate, scope))
      machine.branch = branch
      return value
    }
    case 'UnaryExpression': {
      const { number } = peek(machine, node.argument, scope)
      return node.operator === '-' && number !== undefined ? numeric(-number) : UNKNOWN
    }
    case 'UpdateExpression': {
      const cell = node.argument.type === 'Identifier' ? findCell(scope, node.argument.name) : undefined
      if (cell) cell.value = UNKNOWN
      else peek(machine, node.argument, scope)
      return UNKNOWN
    }
    case 'AwaitExpression':
      return evaluate(machine, node.argument, scope)
    case 'YieldExpression': {
      const value = node.argument ? evaluate(machine, node.argument, scope) : UNKNOWN
      if (value !== UNKNOWN) machine.frame.returned = join(machine.frame.returned, bagOf(value))
      // Compiled `await` is `yield`.
      return value
    }
    case 'ChainExpression':
    case 'ParenthesizedExpression':
    case 'TSAsExpression':
    case 'TSNonNullExpression':
    case 'TSSatisfiesExpression':
    case 'TSTypeAssertion':
    case 'TSInstantiationExpression':
    case 'JSXExpressionContainer':
    case 'JSXSpreadChild':
      return evaluate(machine, node.expression, scope)
    case 'SequenceExpression':
      return evaluateAll(machine, node.expressions, scope).at(-1) ?? UNKNOWN
    case 'ClassExpression':
    case 'ClassDeclaration':
      return evaluateClass(machine, node, scope)
    case 'ImportExpression':
      if (node.options) evaluate(machine, node.options, scope)
      return machine.walk.load(machine, evaluate(machine, node.source, scope), node.start)
    case 'MetaProperty':
      return machine.api(`${node.meta.name}.${node.property.name}`)
    case 'Super':
      return readKey(machine, machine.frame.closure?.owner?.base ?? UNKNOWN, 'prototype', node.start)
    case 'TaggedTemplateExpression': {
      const tag = peek(machine, node.tag, scope)
      const isOwn = tag.refs[0]?.kind === 'closure'
      const args = isOwn
        ? [UNKNOWN, ...evaluateAll(machine, node.quasi.expressions, scope)]
        : [evaluate(machine, node.quasi, scope)]
      return invoke(machine, tag, UNKNOWN, { args, offset: node.start })
    }
    case 'JSXElement':
      evaluateAll(machine, [...node.openingElement.attributes, ...node.children], scope)
      return UNKNOWN
    case 'JSXFragment':
      evaluateAll(machine, node.children, scope)
      return UNKNOWN
    case 'JSXAttribute':
      return node.value ? evaluate(machine, node.value, scope) : UNKNOWN
    case 'JSXSpreadAttribute':
      return evaluate(machine, node.argument, scope)
    default:
      return UNKNOWN
  }
}
