/** Walks statements. Every branch is taken, and a loop's body is walked once, or once for each of a few known items. */
import type { ForInStatement, ForOfStatement, Node, VariableDeclaration } from 'oxc-parser'
import { closureOf } from './calls.ts'
import { anyMember, keysOf, writeCell, writeKey } from './heap.ts'
import { newScope, type Machine } from './machine.ts'
import { anyVariableName } from './origins.ts'
import { bind, namesIn } from './patterns.ts'
import { test } from './references.ts'
import { cellOf, isApi, itemsOf, join, joinAll, listOf, newShape, ref, tainted, text, UNKNOWN } from './values.ts'
import type { Closure, Frame, Scope, Value } from './values.ts'

const MAX_UNROLLED = 16

export function declarationIn(statement: Node): Node {
  const isExport = statement.type === 'ExportNamedDeclaration' || statement.type === 'ExportDefaultDeclaration'
  return (isExport && statement.declaration) || statement
}

/** Declares a block's names before it runs, so that a local `fetch` is never taken for the global one. */
export function hoist(machine: Machine, statements: readonly Node[], scope: Scope): void {
  const reserve = (name: string, into: Scope = scope): void => {
    if (!into.cells.has(name)) into.cells.set(name, cellOf(UNKNOWN, machine.branch, false))
  }
  for (const statement of statements) {
    const node = declarationIn(statement)
    if (node.type === 'VariableDeclaration' && !node.declare) {
      const into = node.kind === 'var' ? machine.frame.variables : scope
      for (const { id } of node.declarations) namesIn(id, name => reserve(name, into))
    } else if (node.type === 'FunctionDeclaration' && node.id) {
      scope.cells.set(node.id.name, cellOf(ref(closureOf(machine, node, scope)), machine.branch))
    } else if ((node.type === 'ClassDeclaration' || node.type === 'TSEnumDeclaration') && node.id && !node.declare) {
      reserve(node.id.name)
    } else if (node.type === 'TSModuleDeclaration' && node.id.type === 'Identifier' && !node.declare) {
      reserve(node.id.name)
    }
  }
}

function runBlock(machine: Machine, statements: readonly Node[], scope: Scope): void {
  hoist(machine, statements, scope)
  for (const statement of statements) execute(machine, statement, scope)
}

const declares = ({ type }: Node): boolean => type.endsWith('Declaration')

/** Code that may or may not run adds to the variables around it, and replaces none. */
function runBranch(machine: Machine, node: Node | null | undefined, scope: Scope): void {
  if (!node) return
  const { branch } = machine
  machine.branch = ++machine.branches
  if (node.type === 'VariableDeclaration') hoist(machine, [node], scope)
  execute(machine, node, scope)
  machine.branch = branch
}

function declare(machine: Machine, node: VariableDeclaration, scope: Scope): void {
  for (const { id, init } of node.declarations) {
    if (init) bind(machine, id, machine.walk.evaluate(machine, init, scope), scope, false)
    else if (id.type === 'Identifier') {
      const cell = scope.cells.get(id.name)
      if (cell) cell.ready = true
    }
  }
}

function runEach(machine: Machine, node: ForInStatement | ForOfStatement, outer: Scope): void {
  const collection = machine.walk.evaluate(machine, node.right, outer)
  const isKeys = node.type === 'ForInStatement'
  let items = isKeys ? keysOf(collection)?.map(text) : itemsOf(collection)
  const cost = (items?.length ?? 0) * (node.body.end - node.body.start)
  if (items?.length && items.length <= MAX_UNROLLED && cost <= machine.fuel) machine.fuel -= cost
  else if (!isKeys) items = [anyMember(machine, collection)]
  else if (isApi(collection, 'process.env')) items = [anyVariableName(machine, node.start)]
  else items = [joinAll(items ?? [])]
  // The body may add to the list.
  for (const item of items.slice()) {
    const scope = newScope(outer)
    const declared = node.left.type === 'VariableDeclaration' ? node.left.declarations[0]?.id : undefined
    bind(machine, declared ?? node.left, item, scope, declared !== undefined)
    runBranch(machine, node.body, scope)
  }
}

export function execute(machine: Machine, node: Node, scope: Scope): void {
  const { evaluate } = machine.walk
  switch (node.type) {
    case 'ExpressionStatement':
      evaluate(machine, node.expression, scope)
      return
    case 'VariableDeclaration':
      return declare(machine, node, scope)
    case 'ReturnStatement':
      if (node.argument) machine.frame.returned = join(evaluate(machine, node.argument, scope), machine.frame.returned)
      return
    case 'IfStatement': {
      let rest: Node | null = node
      for (; rest?.type === 'IfStatement'; rest = rest.alternate) {
        test(machine, rest.test, scope)
        runBranch(machine, rest.consequent, scope)
      }
      return runBranch(machine, rest, scope)
    }
    case 'BlockStatement':
    case 'StaticBlock':
      return runBlock(machine, node.body, node.body.some(declares) ? newScope(scope) : scope)
    case 'ThrowStatement':
      machine.thrown = join(machine.thrown, tainted(evaluate(machine, node.argument, scope).taints))
      return
    case 'TryStatement': {
      const outer = machine.thrown
      machine.thrown = UNKNOWN
      runBranch(machine, node.block, scope)
      const caught = machine.thrown
      machine.thrown = outer
      if (node.handler) {
        const inner = newScope(scope)
        if (node.handler.param) bind(machine, node.handler.param, caught, inner, true)
        runBranch(machine, node.handler.body, inner)
      }
      return runBranch(machine, node.finalizer, scope)
    }
    case 'ForStatement': {
      const inner = newScope(scope)
      if (node.init?.type === 'VariableDeclaration') runBlock(machine, [node.init], inner)
      else if (node.init) evaluate(machine, node.init, inner)
      if (node.test) evaluate(machine, node.test, inner)
      // First, so that the body sees a counter as any number.
      if (node.update) evaluate(machine, node.update, inner)
      return runBranch(machine, node.body, inner)
    }
    case 'ForInStatement':
    case 'ForOfStatement':
      return runEach(machine, node, scope)
    case 'WhileStatement':
    case 'DoWhileStatement':
      evaluate(machine, node.test, scope)
      return runBranch(machine, node.body, scope)
    case 'SwitchStatement': {
      evaluate(machine, node.discriminant, scope)
      const inner = newScope(scope)
      for (const { consequent } of node.cases) hoist(machine, consequent, inner)
      for (const { test, consequent } of node.cases) {
        if (test) evaluate(machine, test, inner)
        for (const statement of consequent) runBranch(machine, statement, inner)
      }
      return
    }
    case 'WithStatement':
      evaluate(machine, node.object, scope)
      return runBranch(machine, node.body, scope)
    case 'LabeledStatement':
      return runBranch(machine, node.body, scope)
    case 'FunctionDeclaration':
      // As the body of an `if`, it was not hoisted.
      if (!machine.routines.has(node)) hoist(machine, [node], scope)
      return
    case 'ClassDeclaration': {
      const value = evaluate(machine, node, scope)
      const cell = node.id && scope.cells.get(node.id.name)
      if (cell) writeCell(machine, cell, value)
      return
    }
    case 'TSEnumDeclaration': {
      const members = ref(newShape())
      for (const { id, initializer } of node.body.members) {
        if (initializer && id.type === 'Identifier')
          writeKey(machine, members, id.name, evaluate(machine, initializer, scope), id.start)
      }
      return bind(machine, node.id, members, scope, false)
    }
    case 'TSModuleDeclaration': {
      if (!node.body || node.declare) return
      const inner = newScope(scope)
      runBlock(machine, node.body.body, inner)
      return bind(machine, node.id, ref({ ...newShape(), cells: inner.cells }), scope, false)
    }
    case 'ExportNamedDeclaration':
      if (node.declaration) execute(machine, node.declaration, scope)
  }
}

/** A parameter typed as cordis's `Context` is the host's, whatever its name. */
function isTypedContext(param: Node): boolean {
  const type =
    param.type === 'Identifier'
      ? (param.typeAnnotation as { typeAnnotation: Node } | null | undefined)?.typeAnnotation
      : undefined
  return type?.type === 'TSTypeReference' && type.typeName.type === 'Identifier' && type.typeName.name === 'Context'
}

export function runBody(machine: Machine, closure: Closure, frame: Frame): void {
  const { node } = closure.routine
  const { variables: scope, args } = frame
  if (node.type === 'FunctionExpression' && node.id) scope.cells.set(node.id.name, cellOf(ref(closure)))
  let index = 0
  for (const param of node.params) {
    if (param.type === 'Identifier' && param.name === 'this') continue
    let value: Value = param.type === 'RestElement' ? listOf(args.slice(index)) : (args[index] ?? UNKNOWN)
    if (value === UNKNOWN && isTypedContext(param)) value = machine.api('ctx')
    bind(machine, param, value, scope, true)
    index++
  }
  if (node.body?.type === 'BlockStatement') runBlock(machine, node.body.body, scope)
  else if (node.body) frame.returned = machine.walk.evaluate(machine, node.body, scope)
}
