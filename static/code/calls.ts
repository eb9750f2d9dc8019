/** Entering the package's own functions and classes, within a budget that keeps time linear in the source. */
import type { Action } from './facts.ts'
import { inherit, MAX_MEMBERS, readKey, whatMatters, writeKey } from './heap.ts'
import { newFrame, newScope, type Call, type Machine } from './machine.ts'
import { join, newShape, ref, tainted, UNKNOWN, valueOf, visitDeep } from './values.ts'
import type { Callable, Closure, Effects, Frame, Routine, Scope, Taint, Template, Value } from './values.ts'

const MAX_CALL_DEPTH = 24
/** A function is entered again for ordinary arguments until this much of it has been walked, and at least twice. */
const CHARACTERS_PER_FUNCTION = 4000
/** Entering a function costs about as much as walking this many characters. */
const CALL_COST = 60
/** Below this cost, each closure of a function is worth a run of its own, as a bundler's module wrappers need. */
const SMALL_FUNCTION = 400
const MAX_BUILDS = 16
const MAX_WAKES_PER_FUNCTION = 6

export function closureOf(machine: Machine, node: Callable, scope: Scope): Closure {
  let routine = machine.routines.get(node)
  if (!routine) {
    const effects = { checksCaller: false, action: undefined }
    routine = { node, file: machine.frame.file, runs: 0, active: 0, stale: false, effects, results: undefined }
    machine.routines.set(node, routine)
  }
  const self = node.type === 'ArrowFunctionExpression' ? machine.frame.self : undefined
  const closure: Closure = {
    kind: 'closure',
    routine,
    scope,
    self,
    statics: undefined,
    owner: self && machine.frame.closure?.owner,
    getter: false,
    result: undefined,
    plainResult: undefined,
  }
  machine.closures.push(closure)
  return closure
}

const weightOf = (action: Action | undefined): number =>
  action ? (action.capability === 'fs-write' ? 1 : 3) + Number(action.steered) : 0

export function addEffects(into: Effects, { checksCaller, checksType, testsHost, action }: Effects): void {
  if (testsHost) into.testsHost = true
  if (checksType) into.checksType = true
  into.checksCaller ||= checksCaller
  if (weightOf(action) > weightOf(into.action)) into.action = action
}

/** Tells a route that its handler, or something that it calls, does this. */
export function noteAction(
  machine: Machine,
  capability: Action['capability'],
  api: string,
  taints: readonly Taint[],
  offset: number,
): void {
  const action = { ...machine.site(offset), capability, api, steered: taints.some(({ kind }) => kind === 'request') }
  addEffects(machine.frame.effects, { checksCaller: false, action })
}

const costOf = ({ node }: Routine): number => node.end - node.start + CALL_COST

function run(machine: Machine, closure: Closure, self: Value, { args, offset }: Call, entry: boolean): Value {
  const { routine } = closure
  const { frame: caller, branch } = machine
  const frame = newFrame(routine.file, newScope(closure.scope), caller, offset)
  frame.closure = closure
  frame.args = args
  frame.entry = entry
  frame.self =
    closure.self && (self === UNKNOWN || routine.node.type === 'ArrowFunctionExpression') ? closure.self : self
  if (frame.depth > MAX_CALL_DEPTH) {
    // Followed later, from an empty stack.
    machine.woken.add(frame)
    return UNKNOWN
  }
  routine.runs++
  routine.active++
  routine.stale = false
  machine.frame = frame
  machine.branch = frame.branch = ++machine.branches
  try {
    machine.walk.runBody(machine, closure, frame)
  } finally {
    routine.active--
    machine.frame = caller
    machine.branch = branch
  }
  addEffects(routine.effects, frame.effects)
  addEffects(caller.effects, frame.effects)
  return (closure.result = frame.returned)
}

/** Past its ordinary budget, a function is still entered once for each new mix of secrets and hosts. */
function runOnReserve(machine: Machine, closure: Closure, self: Value, call: Call, entry: boolean): Value | undefined {
  const { routine } = closure
  if (machine.effort === 0 && !call.args.some(({ taints }) => taints.length)) return undefined
  const found = whatMatters(self === UNKNOWN ? call.args : [...call.args, self])
  if (found.size === 0 && !routine.stale) return undefined
  // A name among the arguments may choose the secret, as in `keyFor('exa', env)`.
  const names = call.args.map(({ texts }) => (texts.length === 1 ? texts[0]?.slice(0, 200) : ''))
  const matter = [...[...found].sort(), ...names].join()
  const known = routine.stale ? undefined : routine.results?.get(matter)
  if (known) return valueOf([], known.refs, known.taints)
  if ((found.size === 0 && machine.reserve < costOf(routine)) || !machine.spend(costOf(routine))) return undefined
  const result = run(machine, closure, self, call, entry)
  ;(routine.results ??= new Map()).set(matter, result)
  return result
}

const routinesIn = (args: readonly Value[]): Routine[] =>
  args.flatMap(({ refs }) => refs.flatMap(target => (target.kind === 'closure' ? target.routine : [])))

/** A wrapper such as `retry(fn)` that is entered again with another function is not calling itself. */
function isRecursion(machine: Machine, closure: Closure, { args }: Call): boolean {
  const given = routinesIn(args)
  for (let open: Frame | undefined = machine.frame; open; open = open.caller) {
    if (open.closure !== closure) continue
    const earlier = routinesIn(open.args)
    if (given.every(routine => earlier.includes(routine))) return true
  }
  return false
}

function enter(machine: Machine, closure: Closure, self: Value, call: Call, entry: boolean): Value {
  const { routine } = closure
  const cost = costOf(routine)
  const isFresh = !entry && !closure.result && cost < SMALL_FUNCTION
  const affordable =
    machine.fuel >= cost &&
    (routine.runs < 3 || isFresh || routine.runs * cost < CHARACTERS_PER_FUNCTION * machine.effort)
  if (routine.active && (!affordable || isRecursion(machine, closure, call)))
    return tainted(call.args.flatMap(({ taints }) => taints))
  const plain = self === UNKNOWN && call.args.every(arg => arg === UNKNOWN)
  let result = plain && !routine.stale && cost > 300 ? closure.plainResult : undefined
  if (!result) {
    if (routine.runs === 0 || affordable) {
      if (routine.runs > 0) machine.fuel -= cost
      result = run(machine, closure, self, call, entry)
      if (plain) closure.plainResult = result
      return result
    }
    result = runOnReserve(machine, closure, self, call, entry)
  }
  const { action } = routine.effects
  const steered = call.args.some(({ taints }) => taints.some(({ kind }) => kind === 'request'))
  addEffects(machine.frame.effects, {
    ...routine.effects,
    action: action && { ...action, steered: action.steered && steered },
  })
  if (result) return result
  // Another call's texts and secrets would be false here; the functions and services that it returned are not.
  const links = closure.result?.refs.filter(target => target.kind !== 'shape' && target.kind !== 'connection') ?? []
  const passed = call.args.flatMap(({ taints }) => taints).filter(({ kind }) => kind !== 'secret')
  return join(links.length ? valueOf([], links, []) : UNKNOWN, closure.plainResult ?? tainted(passed))
}

/** Runs a class's field initialisers and constructor on `instance`. */
export function initialise(machine: Machine, template: Template, instance: Value, call: Call): void {
  if (template.built++ < MAX_BUILDS) {
    const caller = machine.frame
    machine.frame = { ...newFrame(template.file, newScope(template.scope), caller, call.offset), self: instance }
    try {
      for (const field of template.node.body.body) {
        if (field.type !== 'PropertyDefinition' || field.static || !field.value || !('name' in field.key)) continue
        if (caller.depth > MAX_CALL_DEPTH) break
        writeKey(
          machine,
          instance,
          String(field.key.name),
          machine.walk.evaluate(machine, field.value, template.scope),
          field.start,
        )
      }
    } finally {
      machine.frame = caller
    }
  }
  if (template.init) enter(machine, template.init, instance, call, false)
  else initialiseBase(machine, template, instance, call)
}

export function initialiseBase(machine: Machine, { base }: Template, instance: Value, call: Call): void {
  const parent = base.refs[0]
  if (parent?.kind === 'class') initialise(machine, parent, instance, call)
  else if (parent) invoke(machine, ref(parent), instance, call)
}

function construct(machine: Machine, target: Closure | Template, call: Call): Value {
  const shape = newShape()
  const instance = ref(shape)
  shape.madeIn = machine.branch
  inherit(shape, readKey(machine, ref(target), 'prototype', call.offset))
  if (target.kind === 'closure') return join(instance, enter(machine, target, instance, call, false))
  target.instance = instance
  initialise(machine, target, instance, call)
  return instance
}

export function invoke(machine: Machine, callee: Value, self: Value, call: Call, entry = false): Value {
  let result = UNKNOWN
  // Code that chooses between `https` and `http` goes by the URL, so the cleartext one proves nothing.
  const choosesTls =
    callee.refs.length > 1 && callee.refs.some(target => target.kind === 'api' && /^(?:https|tls)\./.test(target.name))
  for (const target of callee.refs) {
    if (choosesTls && target.kind === 'api' && /^(?:http|net)\./.test(target.name)) continue
    if (target.kind === 'api') result = join(result, machine.walk.callApi(machine, target.name, call))
    else if (target.kind === 'native') result = join(result, machine.spend(CALL_COST) ? target.run(call.args) : UNKNOWN)
    else if (target.kind === 'connection') result = join(result, machine.walk.useConnection(machine, target, '', call))
    else if (target.kind === 'class' || (target.kind === 'closure' && call.isNew))
      result = join(result, construct(machine, target, call))
    else if (target.kind === 'closure') result = join(result, enter(machine, target, self, call, entry))
  }
  return result
}

export function callBack(machine: Machine, callee: Value, call: Call, self = UNKNOWN): Value {
  return invoke(machine, callee, self, call, true)
}

const isFunction = ({ kind }: Value['refs'][number]): boolean => kind === 'closure' || kind === 'native'

/** Calls the functions among a call's arguments, as the outside code that receives them would. */
export function callFunctionsIn(machine: Machine, { args, offset }: Call, given: Value): Value {
  let result = UNKNOWN
  for (const { refs } of args) {
    for (const target of refs) {
      if (isFunction(target)) result = join(result, callBack(machine, ref(target), { args: [given, given], offset }))
    }
  }
  return result
}

/** The host may call any method of an object that it is given, such as a tool or a model adapter. */
export function callMethodsIn(machine: Machine, { args, offset }: Call): void {
  for (const object of args) {
    if (object.refs[0]?.kind !== 'shape') continue
    visitDeep([object, ...(object.refs[0].parents ?? [])], MAX_MEMBERS, ({ refs }, key) => {
      const method = refs[0]
      if (!key || method?.kind !== 'closure' || method.result) return
      if (!method.owner || method.owner.instance === object)
        callBack(machine, ref(method), { args: [], offset }, method.owner ? object : UNKNOWN)
    })
  }
}

/** Enters whatever nothing has called, since outside code may, and runs again what has been woken. */
export function finish(machine: Machine, guarded: (file: string, work: () => void) => void): void {
  const { swept } = machine
  const methods: Closure[] = []
  const wakes = new Map<Routine, number>()
  const start = (closure: Closure, self: Value, args: readonly Value[] = []): void =>
    guarded(closure.routine.file, () =>
      enter(machine, closure, self, { args, offset: closure.routine.node.start }, true),
    )
  for (let done = 0; ;) {
    const closure = machine.closures[swept.closures]
    const template = machine.templates[swept.templates]
    if (closure) {
      swept.closures++
      if (closure.result) continue
      if (closure.owner && !closure.self) methods.push(closure)
      else start(closure, UNKNOWN)
    } else if (template) {
      swept.templates++
      if (!template.instance)
        guarded(template.file, () => construct(machine, template, { args: [], offset: template.node.start }))
    } else if (done < methods.length) {
      const method = methods[done++] as Closure
      if (!method.result) start(method, method.owner?.instance ?? UNKNOWN)
    } else {
      const [frame] = machine.woken
      if (!frame?.closure) return
      machine.woken.delete(frame)
      const count = wakes.get(frame.closure.routine) ?? 0
      wakes.set(frame.closure.routine, count + 1)
      if (count < MAX_WAKES_PER_FUNCTION) start(frame.closure, frame.self, frame.args)
    }
  }
}
