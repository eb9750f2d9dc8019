/** Works out what an expression may be. */
import type * as Syntax from 'oxc-parser'
import { evaluateAll, evaluateCall } from './call-expressions.ts'
import { closureOf, invoke } from './calls.ts'
import { eraseKey, findCell, readKey } from './heap.ts'
import type { Machine } from './machine.ts'
import { asText } from './methods.ts'
import { evaluateClass, evaluateObject } from './objects.ts'
import { bind, keyOf } from './patterns.ts'
import { handOn, peek, test } from './references.ts'
import { bagOf, concat, join, listOf, mergeTaints, numeric, ref, tainted, text, UNKNOWN, valueOf } from './values.ts'
import type { Scope, Value } from './values.ts'

type Node = Syntax.Node

const COMPARISONS = new Set(['===', '!==', '==', '!=', '<', '>', '<=', '>=', 'in', 'instanceof'])
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '^': (a, b) => a ^ b,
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
  // Flags stay what they are when they are put together.
  if (operator === '|') return valueOf([], [...left.refs, ...right.refs].slice(0, 8), [])
  return operator === '^' ? tainted(mergeTaints(left.taints, right.taints)) : UNKNOWN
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
    (COMPARISONS.has(operator) ? test : evaluate)(machine, node, scope)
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
      test(machine, node.test, scope)
      machine.branch = ++machine.branches
      const value = join(evaluate(machine, node.consequent, scope), evaluate(machine, node.alternate, scope))
      machine.branch = branch
      return value
    }
    case 'UnaryExpression': {
      const { argument } = node
      if (node.operator === 'delete' && argument.type === 'MemberExpression') {
        const object = peek(machine, argument.object, scope)
        for (const key of keyOf(machine, argument.property, argument.computed, scope).texts)
          eraseKey(machine, object, key)
        return UNKNOWN
      }
      const { number } = test(machine, argument, scope)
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
