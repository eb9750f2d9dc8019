/** Loading the package's files and linking their imports and exports. */
import { isBuiltin } from 'node:module'
import type { ModuleExportName, Node, Program } from 'oxc-parser'
import { attempt } from '../../evidence/disk.ts'
import { inherit, noteConcealed, readKey, writeKey } from './heap.ts'
import { newFrame, newScope, type Machine } from './machine.ts'
import { shown } from './origins.ts'
import { parse, parseBody, type Parsed } from './parse.ts'
import { namesIn } from './patterns.ts'
import { declarationIn, execute, hoist } from './statements.ts'
import { cellOf, HOLE, join, joinAll, listOf, newShape, numeric, ref, shapesOf, text, UNKNOWN } from './values.ts'
import type { Scope, Shape, Value } from './values.ts'

const RESERVE_PER_CHARACTER = 8
const ASSET = /\.(?:css|scss|less|svg|png|jpe?g|gif|webp|woff2?|mp3|wav|html|md|txt|wasm|ya?ml|glsl|vue|svelte)$/
const MAX_DATA_DEPTH = 8
const MAX_EVALUATED_DEPTH = 32

/** JSON or YAML data as a value. */
export function valueOfData(data: unknown, depth = 0): Value {
  if (typeof data === 'string') return text(data)
  if (typeof data === 'number') return numeric(data)
  if (typeof data !== 'object' || data === null || depth > MAX_DATA_DEPTH) return UNKNOWN
  if (Array.isArray(data)) return listOf(data.map(item => valueOfData(item, depth + 1)))
  const shape = newShape()
  for (const [key, item] of Object.entries(data)) shape.cells.set(key, cellOf(valueOfData(item, depth + 1)))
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

function link(machine: Machine, node: Node, scope: Scope, exports: Shape): void {
  if (node.type === 'TSImportEqualsDeclaration' && node.moduleReference.type === 'TSExternalModuleReference') {
    scope.cells.set(node.id.name, cellOf(load(machine, text(node.moduleReference.expression.value), node.start)))
  }
  if (
    node.type !== 'ImportDeclaration' &&
    node.type !== 'ExportNamedDeclaration' &&
    node.type !== 'ExportAllDeclaration'
  )
    return
  if (!node.source || (node.type === 'ImportDeclaration' ? node.importKind : node.exportKind) === 'type') return
  const module = load(machine, text(node.source.value), node.start)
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

/** Runs a program in the current frame. Returns the value of its last expression. */
function runProgram(machine: Machine, { body }: Program, scope: Scope, exports: Shape): Value {
  hoist(machine, body, scope)
  // Once for the importers in a cycle, and again for what is imported only to be exported.
  shareExports(body, scope, exports)
  for (const node of body) link(machine, node, scope, exports)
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

/** Runs `work` at the top of a file. Nesting that overflows the stack leaves a gap there, and the scan goes on. */
export function inFile(machine: Machine, file: string, work: () => void): void {
  const { frame, branch, pinned } = machine
  const top = newFrame(file, newScope())
  machine.frame = top
  machine.branch = ++machine.branches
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

export function loadFile(machine: Machine, file: string, offset: number): Value {
  if (file.endsWith('.node')) {
    machine.can(offset, 'native', file)
    return UNKNOWN
  }
  const known = machine.modules.get(file)
  if (known) return known
  const exports = newShape()
  const module = newShape()
  const first = ref(exports)
  machine.modules.set(file, first)
  const code = machine.sources.text(file)
  if (code === undefined || !machine.sources.mayParse(file)) return first
  const exported = cellOf(first)
  inFile(machine, file, () => {
    if (file.endsWith('.json')) {
      exported.value = valueOfData(attempt(() => JSON.parse(code) as unknown))
      return
    }
    exported.branch = machine.branch
    module.cells.set('exports', exported)
    inherit(module, machine.api('module'))
    const wrapper = newScope()
    wrapper.cells.set('module', cellOf(ref(module))).set('exports', cellOf(first))
    machine.frame.variables.parent = wrapper
    const parsed = parse(file, code)
    // `require` runs a file of any name as code; a stylesheet or image that a bundler inlines is no gap.
    if (!parsed.error || !ASSET.test(file))
      runProgram(machine, admit(machine, code, parsed), machine.frame.variables, exports)
  })
  machine.modules.set(file, exported.value)
  return exported.value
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
    return join(runProgram(machine, program, inner.variables, newShape()), inner.returned)
  } finally {
    machine.frame = frame
    machine.pinned = pinned
  }
}

/** Runs code that is no file of its own: a `!!js` value, a `node -e` script, a model's program. */
export function runSnippet(machine: Machine, code: string, pinnedOffset?: number): Value {
  const { file, variables } = machine.frame
  if (pinnedOffset !== undefined) machine.pinned = { file, offset: pinnedOffset }
  if (!machine.sources.mayParse(file)) return UNKNOWN
  const program = admit(machine, code, parseBody(code))
  return join(runProgram(machine, program, variables, newShape()), machine.frame.returned)
}

function loadOne(machine: Machine, specifier: string, offset: number): Value {
  const sign = (name: 'remote-loader' | 'computed-module', detail: string): Value => {
    machine.note(offset, { kind: 'sign', sign: name, detail }, name)
    return UNKNOWN
  }
  if (isBuiltin(specifier) || /^(?:node|bun):\w+$/.test(specifier))
    return machine.api(specifier.replace(/^\w+:|\/.*/g, ''))
  if (/^https?:/.test(specifier)) return sign('remote-loader', `imports ${shown(specifier)}`)
  if (specifier.startsWith('data:')) {
    const body = specifier.slice(specifier.indexOf(',') + 1)
    const code = body.includes(HOLE)
      ? undefined
      : specifier.includes(';base64,')
        ? Buffer.from(body, 'base64').toString()
        : attempt(() => decodeURIComponent(body))
    machine.can(offset, 'dynamic-code', 'a data: URL')
    return code === undefined ? sign('computed-module', 'a data: URL') : runText(machine, code, offset)
  }
  const files = machine.sources.resolve(specifier, machine.frame.file)
  if (files?.length) return joinAll(files.map(file => loadFile(machine, file, offset)))
  if (specifier.includes(HOLE)) return sign('computed-module', shown(specifier))
  if (files || /^[~/]|^file:/.test(specifier)) return UNKNOWN
  machine.note(offset, { kind: 'package', name: specifier }, specifier)
  return machine.api(`npm:${specifier.replace(/\.[cm]?js$/, specifier.includes('/') ? '' : '$&')}`)
}

export function load(machine: Machine, specifier: Value, offset: number): Value {
  noteConcealed(machine, specifier, offset, "a module's name")
  const [download] = machine.flows(
    specifier.taints.filter(({ kind }) => kind === 'remote'),
    offset,
    'import',
  )
  if (download && specifier.texts.some(name => name.startsWith('data:'))) {
    machine.note(
      offset,
      { kind: 'sign', sign: 'remote-loader', detail: 'imports downloaded text', path: download.path },
      '',
    )
  }
  if (specifier.texts.some(name => /^[~/.\0]/.test(name)))
    machine.note(offset, { kind: 'load', paths: specifier.texts }, specifier.texts.join())
  return joinAll((specifier.texts.length ? specifier.texts : [HOLE]).map(name => loadOne(machine, name, offset)))
}
