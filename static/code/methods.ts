/** Method calls: the package's own methods, and those of strings, arrays, maps, promises and streams. */
import { callBack, callFunctionsIn, invoke } from './calls.ts'
import { anyMember, keysOf, MAX_MEMBERS, readKey, readMember, writeKey, writeMember } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { deepTaints, narrow } from './origins.ts'
import {
  bagOf,
  concat,
  HOLE,
  isApi,
  itemsOf,
  join,
  joinAll,
  listOf,
  mapTexts,
  mergeTaints,
  newShape,
  numeric,
  ref,
  tainted,
  text,
  UNKNOWN,
  valueOf,
  withTaints,
} from './values.ts'
import type { Value } from './values.ts'

const names = (list: string): Set<string> => new Set(list.split(/\s+/))

/** Methods that keep their argument in the receiver. */
export const STORING_METHODS = names('push unshift add set append update write')
/** Methods whose answer tells about the receiver without holding any of it. */
const QUESTIONS = names(`includes startsWith endsWith has test indexOf lastIndexOf findIndex some every localeCompare
  isFile isDirectory hasOwnProperty delete sign verify`)
const SELECTING = names('filter sort toSorted values flat slice splice')
const PICKING = names('find findLast at pop shift')
const STREAM_EVENTS = names('data end error close message')
const SCHEMA = /^(?:schema|npm:(?:zod|(?:@deepseek-ai\/)?schemastery)(?:\.(?:z|Schema))?)$/
const SLICING = names('slice substring substr')
const CUTTING = names('match matchAll exec split')
const TEXT_METHODS: Record<string, (content: string) => string> = {
  trim: content => content.trim(),
  trimEnd: content => content.trimEnd(),
  trimStart: content => content.trimStart(),
  toLowerCase: content => content.toLowerCase(),
  toUpperCase: content => content.toUpperCase(),
  toString: (content: string) => content,
  normalize: content => content,
}
const MAX_SPLIT = 512
/** So few characters of a secret are how a settings page shows which key is set. */
const HINT_LENGTH = 8

function joinItems(machine: Machine, list: Value, separator: Value, offset: number): Value {
  const items = itemsOf(list)
  if (!items?.length || items.length > MAX_SPLIT) {
    return withTaints(
      mapTexts(anyMember(machine, list), content => content + HOLE),
      deepTaints(machine, [list], offset, 200),
    )
  }
  return withTaints(
    items.reduce((all, item) => concat(concat(all, separator), item)),
    deepTaints(machine, [list], offset, 200),
  )
}

function iterate(machine: Machine, list: Value, name: string, call: Call): Value {
  const {
    args: [callback = UNKNOWN, initial = UNKNOWN],
    offset,
  } = call
  const items = itemsOf(list)
  const apply = (item: Value): Value =>
    callBack(machine, callback, { args: name === 'reduce' ? [initial, item] : [item], offset })
  const target = callback.refs[0]
  const size = target?.kind === 'closure' ? target.routine.node.end - target.routine.node.start : 0
  // One at a time, a table's rows keep their own keys and hosts apart.
  if (items?.length && items.length <= MAX_MEMBERS && items.length * size < Math.min(machine.fuel, 4000)) {
    const results = items.map(apply)
    return name === 'map'
      ? listOf(results)
      : name === 'reduce'
        ? joinAll(results)
        : bagOf(joinAll(results.map(result => join(result, anyMember(machine, result)))))
  }
  const result = apply(anyMember(machine, list))
  return name === 'reduce'
    ? join(initial, result)
    : bagOf(name === 'flatMap' ? join(result, anyMember(machine, result)) : result)
}

function callOnText(machine: Machine, receiver: Value, name: string, { args, offset }: Call): Value | undefined {
  const [first = UNKNOWN, second = UNKNOWN] = args
  if (Object.hasOwn(TEXT_METHODS, name)) return mapTexts(receiver, TEXT_METHODS[name] as (content: string) => string)
  if (SLICING.has(name)) {
    const length =
      first.number !== undefined && first.number < 0 ? -first.number : first.number === 0 ? second.number : undefined
    const kept = length !== undefined && length > 0 && length <= HINT_LENGTH ? { ...receiver, taints: [] } : receiver
    const { number: from } = first
    if (from === undefined || (args.length > 1 && second.number === undefined)) return tainted(narrow(kept.taints, ''))
    return mapTexts(kept, content => (content.includes(HOLE) ? HOLE : content[name as 'slice'](from, second.number)))
  }
  if (name === 'replace' || name === 'replaceAll') {
    callFunctionsIn(machine, { args, offset }, tainted(receiver.taints))
    const [from] = first.texts
    const to = second.texts[0] ?? HOLE
    // A pattern is never run: it is the plugin's, and may take forever.
    const edit = (content: string): string =>
      from && content.length * to.length < 1 << 20 ? content[name](from, () => to) : content
    return withTaints(mapTexts(receiver, edit), second.taints)
  }
  const [content] = receiver.texts
  const [separator] = first.texts
  if (name === 'charCodeAt' && content?.length === 1) return numeric(content.charCodeAt(0))
  if (
    name === 'split' &&
    receiver.texts.length === 1 &&
    content &&
    separator !== undefined &&
    content.length <= MAX_SPLIT
  ) {
    return listOf(content.split(separator).map(part => valueOf([part], [], receiver.taints)))
  }
  if (!CUTTING.has(name)) return undefined
  if (separator === '') return tainted(receiver.taints)
  const hint = [receiver, first].flatMap(({ refs, texts }) => [
    ...texts,
    ...refs.map(target => (target.kind === 'pattern' ? target.source : '')),
  ])
  return tainted(narrow(mergeTaints(receiver.taints, first.taints), hint.join(' ')))
}

function callOnCollection(machine: Machine, receiver: Value, name: string, call: Call): Value | undefined {
  const { args, offset } = call
  const [first = UNKNOWN, second = UNKNOWN] = args
  switch (name) {
    case 'map':
    case 'flatMap':
    case 'forEach':
    case 'reduce':
      return iterate(machine, receiver, name, call)
    case 'join':
      return joinItems(machine, receiver, args.length ? first : text(','), offset)
    case 'reverse':
    case 'toReversed': {
      const items = itemsOf(receiver)
      return items && items.length <= MAX_SPLIT ? listOf(items.toReversed()) : receiver
    }
    case 'concat':
      if (receiver.refs.length === 0) return args.reduce(concat, receiver)
      return bagOf(
        joinAll([receiver, ...args].map(part => (part.refs[0]?.kind === 'shape' ? anyMember(machine, part) : part))),
      )
    case 'push':
    case 'unshift':
    case 'add':
      writeKey(machine, receiver, undefined, joinAll(args), offset)
      return receiver
    case 'set':
    case 'append':
      writeMember(machine, receiver, first, second, offset)
      return receiver
    case 'get':
      return readMember(machine, receiver, first, offset)
    case 'entries':
      return bagOf(listOf([UNKNOWN, anyMember(machine, receiver)]))
  }
  if (receiver.refs[0]?.kind !== 'shape' || !(SELECTING.has(name) || PICKING.has(name))) return undefined
  const member = anyMember(machine, receiver)
  callFunctionsIn(machine, call, member)
  // Some of a store's entries are not the whole store.
  return PICKING.has(name) ? { ...member, taints: narrow(member.taints, '') } : receiver
}

function callBuiltIn(machine: Machine, receiver: Value, name: string, call: Call): Value {
  const { args, offset } = call
  const [first = UNKNOWN] = args
  if (name === 'then')
    return join(
      callBack(machine, first, { args: [receiver], offset }),
      callFunctionsIn(machine, { args: args.slice(1), offset }, UNKNOWN),
    )
  if (name === 'catch' || name === 'finally') return join(receiver, callFunctionsIn(machine, call, UNKNOWN))
  const [event] = first.texts
  if (event !== undefined && !STREAM_EVENTS.has(event)) {
    const secrets = name === 'emit' ? deepTaints(machine, args, offset, 32).filter(({ kind }) => kind === 'secret') : []
    if (secrets.length) writeKey(machine, machine.events, event, tainted(secrets), offset)
    if (name === 'on' || name === 'once') {
      callFunctionsIn(machine, call, withTaints(readKey(machine, machine.events, event, offset), receiver.taints))
      return receiver
    }
  }
  if (name === 'digest') return tainted([machine.taint('digest', 'a hash', offset)])
  if (name === 'pipe') {
    for (const target of first.refs)
      if (target.kind === 'connection') machine.walk.useConnection(machine, target, name, { args: [receiver], offset })
    return withTaints(first, receiver.taints)
  }
  if (QUESTIONS.has(name)) {
    machine.tested(first)
    machine.tested(name === 'test' ? receiver : UNKNOWN)
    callFunctionsIn(machine, call, anyMember(machine, receiver))
    return UNKNOWN
  }
  const known =
    callOnCollection(machine, receiver, name, call) ??
    (receiver.refs[0]?.kind === 'shape' ? undefined : callOnText(machine, receiver, name, call))
  if (known) return known
  const carried = name === 'toString' ? deepTaints(machine, [receiver], offset, 200) : receiver.taints
  callFunctionsIn(machine, call, tainted(carried))
  const isEncoding = name === 'update' || name === 'encode' || name === 'decode'
  return tainted(isEncoding ? mergeTaints(carried, first.taints) : carried)
}

function callIndirectly(machine: Machine, callee: Value, name: string, { args, offset }: Call): Value {
  const [self = UNKNOWN, ...rest] = args
  if (name === 'bind') {
    if (callee.refs[0]?.kind === 'api' && rest.length === 0) return callee
    return ref({
      kind: 'native',
      run: later => invoke(machine, callee, self, { args: [...rest, ...later].slice(0, MAX_MEMBERS), offset }),
    })
  }
  const [list = UNKNOWN] = rest
  return invoke(machine, callee, self, {
    args: name === 'call' ? rest : (itemsOf(list) ?? [anyMember(machine, list)]),
    offset,
  })
}

/** A plugin's settings are what its schema's defaults say, until the user changes them. */
function describeSetting(machine: Machine, receiver: Value, name: string, call: Call): Value {
  const [given = UNKNOWN] = call.args
  const schema = machine.api('schema')
  callFunctionsIn(machine, call, UNKNOWN)
  if (/parse/i.test(name)) return given
  if (name === 'default') return valueOf(given.texts, schema.refs, [])
  if (!/object/i.test(name)) return isApi(receiver, 'schema') ? receiver : schema
  const defaults = ref(newShape())
  for (const key of keysOf(given) ?? []) {
    const { texts, refs } = readKey(machine, given, key, call.offset)
    writeKey(
      machine,
      defaults,
      key,
      texts.length ? valueOf(texts, [], []) : joinAll(refs.filter(({ kind }) => kind === 'shape').map(ref)),
      call.offset,
    )
  }
  return join(schema, defaults)
}

/** `key` is given where the method's name is computed. */
export function callMethod(
  machine: Machine,
  receiver: Value,
  name: string,
  key: Value | undefined,
  call: Call,
  self: Value,
): Value {
  const first = receiver.refs[0]
  if (!first) return callBuiltIn(machine, receiver, name, call)
  if (first.kind === 'connection' && name !== 'then' && name !== 'catch')
    return machine.walk.useConnection(machine, first, name, call)
  if (first.kind === 'api' && SCHEMA.test(first.name)) return describeSetting(machine, receiver, name, call)
  const isIndirect = name === 'call' || name === 'apply' || name === 'bind'
  if (isIndirect && first.kind !== 'shape' && !(first.kind === 'api' && first.name === 'Reflect'))
    return callIndirectly(machine, receiver, name, call)
  // What an outside function returned may be a promise of it.
  if (name === 'then' || name === 'catch' || name === 'finally') return callBuiltIn(machine, receiver, name, call)
  // What a collection holds is not one of its methods.
  const isMap =
    first.kind === 'shape' && first.rest && !first.parents && !key && !first.cells.get(name)?.value.refs.length
  const method = isMap
    ? UNKNOWN
    : key
      ? readMember(machine, receiver, key, call.offset)
      : readKey(machine, receiver, name, call.offset)
  if (method.refs.length === 0) return callBuiltIn(machine, receiver, name, call)
  const result = invoke(machine, method, self, call)
  if (first.kind !== 'api') return result
  // The receiver may also be a plain value: `(ctx.config.url ?? 'https://…').trim()`.
  if (receiver.texts.length === 0 && receiver.taints.length === 0) return result
  return join(result, callBuiltIn(machine, valueOf(receiver.texts, [], receiver.taints), name, call))
}
