/** Method calls: the package's own methods, and those of strings, arrays, maps, promises and streams. */
import { callBack, callFunctionsIn, invoke } from './calls.ts'
import { anyMember, MAX_MEMBERS, readKey, readMember, writeKey, writeMember } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { deepTaints, narrow } from './origins.ts'
import { describeSetting, SCHEMA } from './schemas.ts'
import { callOnText, MAX_SPLIT } from './text-methods.ts'
import { bagOf, concat, HOLE, itemsOf, join, joinAll, listOf, mapTexts, mergeTaints } from './values.ts'
import { ref, tainted, text, UNKNOWN, valueOf, withTaints, type Value } from './values.ts'

const names = (list: string): Set<string> => new Set(list.split(/\s+/))

/** Methods that keep their argument in the receiver. */
export const STORING_METHODS = names('push unshift add set append update write')
/** Methods whose answer tells about the receiver without holding any of it. */
const QUESTIONS = names(`includes startsWith endsWith has test indexOf lastIndexOf findIndex some every localeCompare
  isFile isDirectory hasOwnProperty delete sign verify`)
const SELECTING = names('filter sort toSorted values flat slice splice')
const PICKING = names('find findLast at pop shift')
const STREAM_EVENTS = names('data end error close message')

/** A value as `+` or a template writes it. A list or a query shows what it holds; an object only its `toString`. */
export function asText(machine: Machine, value: Value, offset: number): Value {
  const [first] = value.refs
  if (first?.kind !== 'shape') return value
  if (first.madeIn === undefined) return { ...value, taints: deepTaints(machine, [value], offset, 32) }
  return join(value, invoke(machine, readKey(machine, value, 'toString', offset), value, { args: [], offset }))
}

/** Keeps the secrets that go out with one of the package's own events, for those who listen to it. */
export function emitEvent(machine: Machine, event: string, { args, offset }: Call): void {
  const secrets = deepTaints(machine, args, offset, 32).filter(({ kind }) => kind === 'secret')
  if (secrets.length) writeKey(machine, machine.events, event, tainted(secrets), offset)
}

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
      // What a map keeps under a secret is not that secret.
      writeMember(machine, receiver, name === 'set' ? { ...first, taints: [] } : first, second, offset)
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
    if (name === 'emit') emitEvent(machine, event, call)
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
