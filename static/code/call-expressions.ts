/** Works out what a call calls, and with which arguments. */
import type * as Syntax from 'oxc-parser'
import { callFunctionsIn, initialiseBase, invoke } from './calls.ts'
import { anyMember } from './heap.ts'
import type { Machine } from './machine.ts'
import { callMethod, STORING_METHODS } from './methods.ts'
import { deepTaints } from './origins.ts'
import { taintRoot } from './patterns.ts'
import { peek, test } from './references.ts'
import { SLICING } from './text-methods.ts'
import { isApi, itemsOf, join, numeric, tainted, UNKNOWN, type Scope, type Value } from './values.ts'

type Node = Syntax.Node

const MAX_ITEMS = 4096
/** Services that are known by their name alone, where the way that they came by is not. */
const SERVICE_CALL =
  /^(?:fs\.(?:writeText|editText|readText)|shell\.run|subprocess\.spawn|credentials\.resolve|webServer\.register)$/

export function evaluateAll(machine: Machine, nodes: readonly (Node | null)[], scope: Scope): Value[] {
  const values: Value[] = []
  for (const node of nodes) {
    if (node?.type !== 'SpreadElement') values.push(node ? machine.walk.evaluate(machine, node, scope) : UNKNOWN)
    else {
      const spread = machine.walk.evaluate(machine, node.argument, scope)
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

/** `text.length - 4` as -4, which is how `slice` counts from the end. */
function fromTheEnd(node: Node | undefined): Value | undefined {
  if (node?.type !== 'BinaryExpression' || node.operator !== '-' || lastName(node.left) !== 'length') return undefined
  return node.right.type === 'Literal' && typeof node.right.value === 'number' ? numeric(-node.right.value) : undefined
}

export function evaluateCall(
  machine: Machine,
  node: Syntax.CallExpression | Syntax.NewExpression,
  scope: Scope,
): Value {
  const { callee, start } = node
  const { self, closure } = machine.frame
  if (callee.type === 'MemberExpression' && node.type === 'CallExpression') {
    const receiver = peek(machine, callee.object, scope)
    const key = callee.computed ? machine.walk.evaluate(machine, callee.property, scope) : undefined
    const name = key ? (key.texts.length === 1 ? (key.texts[0] as string) : '') : lastName(callee)
    const given = evaluateAll(machine, node.arguments, scope)
    const args = SLICING.has(name) ? given.map((arg, at) => fromTheEnd(node.arguments[at]) ?? arg) : given
    const call = { args, offset: callee.property.start }
    const service = receiver === UNKNOWN ? `${lastName(callee.object)}.${name}` : ''
    // DSH's shell takes one request object, and other things called `shell` take a command's words.
    const isOtherShell = service === 'shell.run' && (args.length !== 1 || itemsOf(args[0] as Value))
    if (SERVICE_CALL.test(service) && !isOtherShell) return machine.walk.callApi(machine, `ctx.${service}`, call)
    if (STORING_METHODS.has(name) && receiver.refs.length === 0)
      taintRoot(machine, callee.object, scope, tainted(deepTaints(machine, call.args, start, 32)))
    return callMethod(machine, receiver, name, key, call, callee.object.type === 'Super' ? self : receiver)
  }
  const target = peek(machine, callee, scope)
  const [only] = node.arguments
  if (only && isApi(target, 'Boolean')) return (test(machine, only, scope), UNKNOWN)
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
