/** Loading the package's files and linking their imports and exports. */
import type { ExportAllDeclaration, ExportNamedDeclaration, ImportDeclaration, ModuleExportName } from 'oxc-parser'
import type { Node, Program, StringLiteral } from 'oxc-parser'
import { attempt } from '../../evidence/disk.ts'
import { inherit, readKey, writeKey } from './heap.ts'
import { newFrame, newScope, type Machine } from './machine.ts'
import { parse, parseBody, type Parsed } from './parse.ts'
import { namesIn } from './patterns.ts'
import { declarationIn, execute, hoist } from './statements.ts'
import { cellOf, join, listOf, newShape, numeric, ref, shapesOf, text, UNKNOWN } from './values.ts'
import type { Frame, Scope, Shape, Value } from './values.ts'

const RESERVE_PER_CHARACTER = 8
const ASSET = /\.(?:css|scss|less|svg|png|jpe?g|gif|webp|woff2?|mp3|wav|html|md|txt|wasm|ya?ml|glsl|vue|svelte)$/
const MAX_DATA_DEPTH = 8
const MAX_EVALUATED_DEPTH = 32

/** JSON or YAML data as a value. `known` has the values of its `!!js` parts. */
export function valueOfData(data: unknown, known?: ReadonlyMap<unknown, Value>, depth = 0): Value {
  const computed = known?.get(data)
  if (computed) return computed
  if (typeof data === 'string') return text(data)
  if (typeof data === 'number') return numeric(data)
  if (typeof data !== 'object' || data === null || depth > MAX_DATA_DEPTH) return UNKNOWN
  if (Array.isArray(data)) return listOf(data.map(item => valueOfData(item, known, depth + 1)))
  const shape = newShape()
  for (const [key, item] of Object.entries(data)) shape.cells.set(key, cellOf(valueOfData(item, known, depth + 1)))
  return ref(shape)
}

const nameOf = (name: ModuleExportName): string => (name.type === 'Identifier' ? name.name : name.value)

/** Exports share their variables' cells, so that importers see later assignments. */
function shareExports(body: readonly Node[], scope: Scope, exports: Shape): void {
  const share = (local: string, exported = local): void => {
    const cell = scope.cells.get(local)
    if (cell) exports.cells.set(exported, cell)
  }
  for (const statement of body) {
    if (statement.type !== 'ExportNamedDeclaration' || statement.source) continue
    const node = declarationIn(statement)
    for (const { local, exported } of statement.specifiers) share(nameOf(local), nameOf(exported))
    if (node.type === 'VariableDeclaration') for (const { id } of node.declarations) namesIn(id, share)
    else if ('id' in node && node.id?.type === 'Identifier') share(node.id.name)
  }
}

type Import = (ImportDeclaration | ExportNamedDeclaration | ExportAllDeclaration) & { source: StringLiteral }

function isImport(node: Node): node is Import {
  if (node.type === 'ImportDeclaration') return node.importKind !== 'type'
  const isExport = node.type === 'ExportNamedDeclaration' || node.type === 'ExportAllDeclaration'
  return isExport && node.source !== null && node.exportKind !== 'type'
}

function link(machine: Machine, node: Node, scope: Scope, exports: Shape): void {
  if (node.type === 'TSImportEqualsDeclaration' && node.moduleReference.type === 'TSExternalModuleReference') {
    scope.cells.set(
      node.id.name,
      cellOf(machine.walk.load(machine, text(node.moduleReference.expression.value), node.start)),
    )
  }
  if (!isImport(node)) return
  const module = machine.walk.load(machine, text(node.source.value), node.start)
  const [own] = shapesOf(module)
  const take = (name: string, into: Scope | Shape, as: string): void => {
    const found = readKey(machine, module, name, node.start)
    const cell = name === 'default' ? cellOf(found === UNKNOWN ? module : found) : own?.cells.get(name)
    into.cells.set(as, cell?.value === found || name === 'default' ? (cell ?? cellOf(found)) : cellOf(found))
  }
  if (node.type === 'ExportAllDeclaration') {
    if (node.exported) exports.cells.set(nameOf(node.exported), cellOf(module))
    else if (!own) inherit(exports, module)
    else {
      for (const [name, cell] of own.cells)
        if (name !== 'default' && (exports.cells.get(name)?.value ?? UNKNOWN) === UNKNOWN) exports.cells.set(name, cell)
      for (const parent of own.parents ?? []) inherit(exports, parent)
    }
    return
  }
  for (const specifier of node.specifiers) {
    if (specifier.type === 'ExportSpecifier') take(nameOf(specifier.local), exports, nameOf(specifier.exported))
    else if (specifier.type === 'ImportNamespaceSpecifier') scope.cells.set(specifier.local.name, cellOf(module))
    else
      take(specifier.type === 'ImportSpecifier' ? nameOf(specifier.imported) : 'default', scope, specifier.local.name)
  }
}

/** Declares a program's names, which its importers in a cycle can then see. */
function declareProgram(machine: Machine, { body }: Program, scope: Scope, exports: Shape): void {
  hoist(machine, body, scope)
  shareExports(body, scope, exports)
}

/** Runs a declared program in the current frame. Returns the value of its last expression. */
function runProgram(machine: Machine, { body }: Program, scope: Scope, exports: Shape): Value {
  for (const node of body) link(machine, node, scope, exports)
  // Again, for what is imported only to be exported.
  shareExports(body, scope, exports)
  let last = UNKNOWN
  for (const node of body) {
    if (node.type === 'ExpressionStatement') last = machine.walk.evaluate(machine, node.expression, scope)
    else if (node.type === 'ExportDefaultDeclaration' || node.type === 'TSExportAssignment') {
      const inner = node.type === 'TSExportAssignment' ? node.expression : node.declaration
      const named = (inner.type === 'FunctionDeclaration' || inner.type === 'ClassDeclaration') && inner.id
      if (named) execute(machine, inner, scope)
      writeKey(machine, ref(exports), 'default', machine.walk.evaluate(machine, named || inner, scope), node.start)
    } else execute(machine, node, scope)
  }
  return last
}

/** Runs code that nothing imports, such as evaluated text, in the current frame. */
function runAlone(machine: Machine, program: Program): Value {
  const { variables } = machine.frame
  const exports = newShape()
  declareProgram(machine, program, variables, exports)
  return join(runProgram(machine, program, variables, exports), machine.frame.returned)
}

const topOf = (machine: Machine, file: string): Frame => ({ ...newFrame(file, newScope()), branch: ++machine.branches })

/** Runs `work` at the top of a file. Nesting that overflows the stack leaves a gap there, and the scan goes on. */
export function inFile(machine: Machine, file: string, work: () => void, top = topOf(machine, file)): void {
  const { frame, branch, pinned } = machine
  machine.frame = top
  machine.branch = top.branch
  machine.pinned = undefined
  try {
    work()
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    machine.frame = top
    machine.note(0, { kind: 'gap', reason: 'too-complex', detail: 'it is nested too deeply to follow' }, '')
  } finally {
    Object.assign(machine, { frame, branch, pinned })
  }
}

function admit(machine: Machine, code: string, { program, error }: Parsed): Program {
  machine.fuel += code.length * machine.effort
  machine.reserve += code.length * RESERVE_PER_CHARACTER
  if (error) machine.note(error.offset, { kind: 'gap', reason: 'unparsable', detail: error.message }, '')
  return program
}

/** A module that is parsed and declared, and waits for the files that it imports. */
interface Waiting {
  imports: string[]
  run(): void
}

function openModule(machine: Machine, file: string): Waiting | undefined {
  const exports = newShape()
  machine.modules.set(file, ref(exports))
  const code = machine.sources.text(file)
  if (code === undefined || !machine.sources.mayParse(file)) return undefined
  if (file.endsWith('.json'))
    return void machine.modules.set(file, valueOfData(attempt(() => JSON.parse(code) as unknown)))

  const top = topOf(machine, file)
  const exported = cellOf(ref(exports), top.branch)
  const module = newShape()
  module.cells.set('exports', exported)
  inherit(module, machine.api('module'))
  top.variables.parent = newScope()
  top.variables.parent.cells.set('module', cellOf(ref(module))).set('exports', cellOf(exported.value))
  let waiting: Waiting | undefined
  const declare = (): void => {
    const parsed = parse(file, code)
    // `require` runs a file of any name as code; a stylesheet or image that a bundler inlines is no gap.
    if (parsed.error && ASSET.test(file)) return
    const program = admit(machine, code, parsed)
    declareProgram(machine, program, top.variables, exports)
    const paths = program.body.flatMap(node =>
      isImport(node) && node.source.value[0] === '.' ? node.source.value : [],
    )
    waiting = {
      imports: paths.flatMap(path => machine.sources.resolve(path, file) ?? []).reverse(),
      run() {
        inFile(machine, file, () => runProgram(machine, program, top.variables, exports), top)
        machine.modules.set(file, exported.value)
      },
    }
  }
  inFile(machine, file, declare, top)
  return waiting
}

/** Imports are followed from a list, since a long chain of them would overflow the stack. */
export function loadFile(machine: Machine, file: string, offset: number): Value {
  if (file.endsWith('.node')) machine.can(offset, 'native', file)
  const stack: Waiting[] = [{ imports: [file], run() {} }]
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.imports.pop()
    if (next === undefined) stack.pop()?.run()
    else if (!machine.modules.has(next) && !next.endsWith('.node'))
      stack.push(...[openModule(machine, next) ?? []].flat())
  }
  return machine.modules.get(file) ?? UNKNOWN
}

export function runText(machine: Machine, code: string, offset: number): Value {
  const { frame, pinned } = machine
  if (frame.depth > MAX_EVALUATED_DEPTH || machine.reserve < code.length || !machine.sources.mayParse(frame.file))
    return UNKNOWN
  machine.reserve -= code.length
  const { program, error } = parseBody(code)
  if (error) return UNKNOWN
  const inner = newFrame(frame.file, newScope(frame.variables), frame, offset)
  inner.effects = frame.effects
  machine.pinned = machine.site(offset)
  machine.frame = inner
  try {
    return runAlone(machine, program)
  } finally {
    machine.frame = frame
    machine.pinned = pinned
  }
}

/** Runs code that is no file of its own: a `!!js` value, a `node -e` script, a model's program. */
export function runSnippet(machine: Machine, code: string, pinnedOffset?: number): Value {
  const { file } = machine.frame
  if (pinnedOffset !== undefined) machine.pinned = { file, offset: pinnedOffset }
  if (!machine.sources.mayParse(file)) return UNKNOWN
  return runAlone(machine, admit(machine, code, parseBody(code)))
}
