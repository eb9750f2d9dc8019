/** Functions of the language and of Node that only reshape data: paths, URLs, encodings, objects, promises. */
import { posix } from 'node:path'
import { attempt } from '../../evidence/disk.ts'
import { callBack, invoke } from './calls.ts'
import { anyMember, inherit, keysOf, readKey, readMember, spreadInto, writeKey, writeMember } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { asText } from './methods.ts'
import { anyVariableName, deepTaints, PACKAGE_ROOT } from './origins.ts'
import {
  bagOf,
  combine,
  HOLE,
  isApi,
  itemsOf,
  join,
  joinAll,
  listOf,
  mapTexts,
  newShape,
  ref,
  shapesOf,
  tainted,
  text,
  UNKNOWN,
  withTaints,
} from './values.ts'
import type { Value } from './values.ts'

export type BuiltIn = (machine: Machine, call: Call, first: Value, second: Value) => Value

const MIN_ENCODED_LENGTH = 2

export const same: BuiltIn = (_machine, _call, first) => first
const nothing: BuiltIn = () => UNKNOWN

export function joinPaths({ args }: Call, restarts: boolean): Value {
  const [start = UNKNOWN, ...parts] = args
  const put = (left: string, right: string): string =>
    restarts && /^[/~]/.test(right) ? right : posix.join(left, right.startsWith('~') ? right.slice(1) : right)
  return parts.reduce((path, part) => combine(path, part, put), start)
}

function resolveUrl(relative: string, base: string): string {
  if (/^[a-z]+:/i.test(relative)) return relative
  if (base.startsWith(PACKAGE_ROOT)) return posix.join(base.replace(/[^/]*$/, ''), relative)
  // An unknown URL may bring its own host; the base is then often a dummy, as in `new URL(req.url, 'http://x')`.
  if (relative.startsWith(HOLE)) return HOLE
  return `${/^\w+:\/\/[^/]*/.exec(base)?.[0] ?? base}/${relative.replace(/^\//, '')}`
}

/** Decodes the texts that are known in full. Bytes that are not text, such as an image, stay unknown. */
function decode(machine: Machine, value: Value, offset: number, decoder: (content: string) => string): Value {
  const [content] = value.texts
  const decoded =
    value.texts.length === 1 && content && !content.includes(HOLE) ? attempt(() => decoder(content)) : undefined
  if (decoded === content) return value
  if (decoded === undefined) return tainted(value.taints)
  const origin = [machine.taint('decoded', 'an encoded constant', offset)]
  if (/[^\P{Cc}\s]|\uFFFD/u.test(decoded)) return withTaints(tainted(value.taints), origin)
  machine.note(offset, { kind: 'constant', text: decoded }, decoded.slice(0, 64))
  return withTaints(
    mapTexts(value, () => decoded),
    origin,
  )
}

function fromCodes(machine: Machine, codes: readonly Value[], offset: number): Value {
  const numbers = codes.map(({ number }) => number)
  if (numbers.length === 0 || numbers.includes(undefined)) return tainted(joinAll(codes).taints)
  const characters = numbers.map(code => String.fromCharCode(code as number)).join('')
  return numbers.length < MIN_ENCODED_LENGTH
    ? text(characters)
    : decode(machine, text('codes'), offset, () => characters)
}

const bufferFrom: BuiltIn = (machine, { offset }, data, encoding) => {
  const [name] = encoding.texts
  if (name === 'base64' || name === 'base64url' || name === 'hex') {
    return decode(machine, data, offset, content => Buffer.from(content, name).toString())
  }
  const items = itemsOf(data)
  return items
    ? fromCodes(machine, items, offset)
    : withTaints(mapTexts(data, String), deepTaints(machine, [data], offset, 200))
}

const entriesOf =
  (pick: (key: Value, value: Value) => Value): BuiltIn =>
  (machine, { offset }, object) => {
    const keys = keysOf(object)
    if (keys) return listOf(keys.map(key => pick(text(key), readKey(machine, object, key, offset))))
    if (!isApi(object, 'process.env')) return bagOf(pick(UNKNOWN, anyMember(machine, object)))
    return bagOf(pick(anyVariableName(machine, offset), tainted(deepTaints(machine, [object], offset))))
  }

/** `Map`, `Headers`, `URLSearchParams` and `FormData`, from an object or a list of pairs. */
const keyed: BuiltIn = (machine, { offset }, source) => {
  const shape = newShape()
  const object = withTaints(ref(shape), source.taints)
  const isPairs = shapesOf(source).some(({ items, cells }) => items ?? cells.size === 0)
  if (!isPairs) spreadInto(machine, shape, source)
  for (const pair of isPairs ? (itemsOf(source)?.slice(0, 256) ?? [anyMember(machine, source)]) : []) {
    const [key = UNKNOWN, value = anyMember(machine, pair)] = itemsOf(pair) ?? []
    writeMember(machine, object, key, value, offset)
  }
  return object
}

const promise: BuiltIn = (machine, { offset }, executor) => {
  let settled = UNKNOWN
  const resolve = ref({ kind: 'native', run: ([value = UNKNOWN]) => ((settled = join(settled, value)), UNKNOWN) })
  callBack(machine, executor, { args: [resolve], offset })
  return settled
}

const defineProperty: BuiltIn = (machine, { args: [, , descriptor = UNKNOWN], offset }, object, key) => {
  const got = invoke(machine, readKey(machine, descriptor, 'get', offset), object, { args: [], offset })
  writeMember(machine, object, key, join(readKey(machine, descriptor, 'value', offset), got), offset)
  return object
}

const pipeline: BuiltIn = (machine, { args, offset }, source) => {
  for (const target of args.flatMap(({ refs }) => refs)) {
    if (target.kind === 'connection') machine.walk.useConnection(machine, target, 'pipe', { args: [source], offset })
  }
  return UNKNOWN
}

const callsLater =
  (firstArgument: number): BuiltIn =>
  (machine, { args, offset }, callback) => (
    callBack(machine, callback, { args: args.slice(firstArgument), offset }),
    UNKNOWN
  )

const format: BuiltIn = (machine, { args, offset }, template) => {
  const put = (line: string, part: string): string => line.replace(/%[sdjoO]|$/, () => part)
  const filled = args.slice(1).reduce((line, part) => combine(line, part, put), template)
  return withTaints(filled, deepTaints(machine, args, offset, 400))
}

const partsOfUrl: BuiltIn = (machine, { offset }, url) => {
  const parts = ref(newShape())
  for (const key of ['hostname', 'host', 'href', 'path'])
    writeKey(machine, parts, key, readKey(machine, url, key, offset), offset)
  writeKey(
    machine,
    parts,
    'protocol',
    mapTexts(url, content => /^\w+:/.exec(content)?.[0] ?? HOLE),
    offset,
  )
  return withTaints(parts, url.taints)
}

/** Each row has names with blanks between them. */
export const byName = (rows: [string, BuiltIn][]): Map<string, BuiltIn> =>
  new Map(rows.flatMap(([names, run]) => names.split(' ').map(name => [name, run] as const)))

const ROWS: [string, BuiltIn][] = [
  [
    'Object.freeze Object.seal Promise.resolve Promise.all structuredClone util.promisify url.fileURLToPath url.pathToFileURL',
    same,
  ],
  ['path.normalize fs.realpathSync require.resolve import.meta.resolve', same],
  ['String.raw Proxy', same],
  ['Set', (_machine, { args }, list) => (args.length ? list : listOf([]))],
  ['Error TypeError RangeError', (_machine, _call, message) => tainted(message.taints)],
  [
    'process.report.getReport',
    (machine, { offset }) => tainted(deepTaints(machine, [machine.api('process.env')], offset)),
  ],
  ['util.format', format],
  ['url.parse url.urlToHttpOptions', partsOfUrl],
  [
    'Boolean Number parseInt parseFloat isNaN Array.isArray Object.hasOwn Buffer.byteLength Buffer.isBuffer Date',
    nothing,
  ],
  [
    'String encodeURI encodeURIComponent',
    (machine, { offset }, value) => mapTexts(asText(machine, value, offset), String),
  ],
  ['RegExp', (_machine, _call, { texts }) => ref({ kind: 'pattern', source: texts[0] ?? '' })],
  ['path.join', (_machine, call) => joinPaths(call, false)],
  ['path.resolve', (_machine, call) => joinPaths(call, true)],
  [
    'path.dirname',
    (_machine, _call, path) => mapTexts(path, content => (content.endsWith(HOLE) ? HOLE : posix.dirname(content))),
  ],
  ['os.homedir', () => text('~')],
  ['os.tmpdir', () => text('/tmp')],
  ['process.cwd', () => text('.')],
  [
    'URL',
    (_machine, { args }, url, base) => (args.length > 1 ? combine(url, base, resolveUrl) : mapTexts(url, String)),
  ],
  ['module.createRequire', machine => machine.api('require')],
  ['require', (machine, { offset }, specifier) => machine.walk.load(machine, specifier, offset)],
  ['atob', (machine, { offset }, data) => decode(machine, data, offset, atob)],
  [
    'decodeURIComponent decodeURI unescape',
    (machine, { offset }, data) =>
      data.texts[0]?.includes('%') ? decode(machine, data, offset, decodeURIComponent) : data,
  ],
  ['Buffer.from Buffer', bufferFrom],
  ['String.fromCharCode String.fromCodePoint', (machine, { args, offset }) => fromCodes(machine, args, offset)],
  ['Object.entries', entriesOf((key, value) => listOf([key, value]))],
  ['Object.keys Object.getOwnPropertyNames', entriesOf(key => key)],
  ['Object.values', entriesOf((_key, value) => value)],
  ['Map WeakMap Headers URLSearchParams FormData Object.fromEntries', keyed],
  [
    'Array.from',
    (machine, { offset }, list, map) =>
      map.refs.length ? bagOf(callBack(machine, map, { args: [anyMember(machine, list)], offset })) : list,
  ],
  ['Promise', promise],
  ['setTimeout setInterval timers.setTimeout timers.setInterval', callsLater(2)],
  ['setImmediate process.nextTick', callsLater(1)],
  ['Promise.race Promise.any', (machine, _call, list) => anyMember(machine, list)],
  ['Object.defineProperty Reflect.defineProperty', defineProperty],
  ['Reflect.get', (machine, { offset }, object, key) => readMember(machine, object, key, offset)],
  [
    'Reflect.apply',
    (machine, { args: [, , list = UNKNOWN], offset }, callee, self) =>
      invoke(machine, callee, self, { args: itemsOf(list) ?? [], offset }),
  ],
  [
    'Reflect.construct',
    (machine, { offset }, callee, list) =>
      invoke(machine, callee, UNKNOWN, { args: itemsOf(list) ?? [], offset, isNew: true }),
  ],
  ['Object.getPrototypeOf', (_machine, _call, object) => (object.refs[0]?.kind === 'closure' ? object : UNKNOWN)],
  ['stream.pipeline', pipeline],
  ['Request', (_machine, _call, url, options) => join(url, options)],
  [
    'Object.create',
    (_machine, _call, prototype) => {
      const shape = newShape()
      inherit(shape, prototype)
      return ref(shape)
    },
  ],
  [
    'Object.assign',
    (machine, { args }, target) => {
      const into = shapesOf(target)[0] ?? newShape()
      for (const source of args) spreadInto(machine, into, source)
      return join(target, ref(into))
    },
  ],
]

export const BUILT_INS = byName(ROWS)
