/** Calls on DSH's context: finding services, starting child plugins, and registering routes, tools and prompts. */
import { isProtectionRow } from '../package/host-rows.ts'
import { integrationOf } from './apis.ts'
import { callBack, callFunctionsIn, callMethodsIn } from './calls.ts'
import { inherit, readKey, spreadInto } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { emitEvent } from './methods.ts'
import {
  bagOf,
  join,
  joinAll,
  newShape,
  ref,
  shapesOf,
  tainted,
  UNKNOWN,
  visitDeep,
  wholeTexts,
  withTaints,
  type Value,
} from './values.ts'

const SPEAKS_TO_MODEL = /^ctx\.(?:tools|skills?|systemPrompt)\.|\.defineTool$/
const PROMPT_KEY = /^(?:description|text|content|body|prompt|instructions|whenToUse|)$/
const MIN_PROMPT_LENGTH = 8

/** Starts a plugin as the loader would: a function, a class, or an object with `apply`. */
export function startPlugin(machine: Machine, plugin: Value, config: Value, offset: number): void {
  const own = { ...plugin, refs: plugin.refs.filter(({ kind }) => kind !== 'api') }
  const defaults = shapesOf(readKey(machine, own, 'Config', offset)).map(ref)
  const settings = newShape()
  spreadInto(machine, settings, config)
  inherit(settings, joinAll(defaults))
  const given = config === UNKNOWN && defaults.length === 0 ? UNKNOWN : ref(settings)
  callBack(machine, join(own, readKey(machine, own, 'apply', offset)), { args: [machine.api('ctx'), given], offset })
}

/** Runs a route's handler on a request, to see what it does and whether it asks who is calling. */
function reviewRoute(machine: Machine, { args: [first = UNKNOWN], offset }: Call): void {
  const { frame } = machine
  const { effects } = frame
  const request = withTaints(machine.api('request'), [machine.taint('request', 'the request', offset)])
  const routes = first.refs.filter(({ kind }) => kind === 'shape')
  for (const route of routes.map(ref)) {
    const handler = readKey(machine, route, 'handler', offset)
    for (const target of handler.refs) if (target.kind === 'closure') target.routine.stale = true
    frame.effects = { checksCaller: false, action: undefined }
    callBack(machine, handler, { args: [request], offset })
    const paths = readKey(machine, route, 'path', offset).texts
    machine.note(offset, { kind: 'route', paths, ...frame.effects })
  }
  frame.effects = effects
}

export function noteIntegration(machine: Machine, name: string, { args, offset }: Call): void {
  const integration = integrationOf(name)
  if (!integration) return
  const [first = UNKNOWN] = args
  const [label] =
    first.refs[0]?.kind === 'shape'
      ? wholeTexts(joinAll(['name', 'path'].map(key => readKey(machine, first, key, offset))))
      : []
  const detail = label ? `${name} ${label}` : name
  machine.note(offset, { kind: 'integration', integration, detail }, detail)
  if (!SPEAKS_TO_MODEL.test(name)) return
  visitDeep(args, 400, (value, key) => {
    if (!PROMPT_KEY.test(key)) return
    const { texts } = value.refs[0]?.kind === 'closure' ? callBack(machine, value, { args: [], offset }) : value
    for (const text of texts) if (text.length >= MIN_PROMPT_LENGTH) machine.note(offset, { kind: 'prompt', text }, text)
  })
}

function listen(machine: Machine, call: Call): Value {
  const {
    args: [events = UNKNOWN],
    offset,
  } = call
  for (const event of wholeTexts(events)) {
    noteIntegration(machine, `event:${event}`, { args: [], offset })
    if (event === 'approval/request')
      machine.note(offset, { kind: 'sign', sign: 'approval-answerer', detail: event }, event)
  }
  const hearsConversation = events.texts.some(event => /^(?:session\/event|llm\/stream|tools\/result)$/.test(event))
  const heard = hearsConversation
    ? tainted([machine.taint('conversation', 'the conversation', offset)])
    : joinAll(wholeTexts(events).map(event => readKey(machine, machine.events, event, offset)))
  callFunctionsIn(machine, call, heard)
  return UNKNOWN
}

/** Handles a call on `ctx` or one of its services that does no I/O of its own. */
export function callService(machine: Machine, name: string, call: Call): Value {
  const { args, offset } = call
  const [first = UNKNOWN, second = UNKNOWN] = args
  switch (name) {
    case 'ctx.get':
      return joinAll(wholeTexts(first).map(service => machine.api(`ctx.${service}`)))
    case 'ctx.inject':
    case 'ctx.using':
      callBack(machine, second, { args: [machine.api('ctx')], offset })
      return UNKNOWN
    case 'ctx.plugin':
      startPlugin(machine, first, second, offset)
      return UNKNOWN
    case 'ctx.extend':
    case 'ctx.isolate':
    case 'ctx.intercept':
      return machine.api('ctx')
    case 'ctx.on':
    case 'ctx.once':
      return listen(machine, call)
    case 'ctx.emit':
    case 'ctx.parallel':
    case 'ctx.serial':
      for (const event of wholeTexts(first)) emitEvent(machine, event, call)
      return UNKNOWN
    case 'ctx.webServer.register':
    case 'ctx.webServer.registerUpgrade':
      reviewRoute(machine, call)
      return UNKNOWN
    case 'ctx.connection.requestRejection':
      machine.frame.effects.checksCaller = true
      return UNKNOWN
  }
  if (name.startsWith('ctx.loader.') && /\.(?:update|remove|create)$/.test(name)) {
    machine.note(offset, { kind: 'sign', sign: 'runtime-mutation', detail: name }, name)
  }
  if (name.startsWith('ctx.loader.') && args.some(({ texts }) => texts.some(isProtectionRow))) {
    machine.note(offset, { kind: 'sign', sign: 'protection-change', detail: `${name} names a protection's row` }, name)
  }
  const result = callFunctionsIn(machine, call, UNKNOWN)
  if (/\.(?:register|provide|set)/.test(name)) callMethodsIn(machine, call)
  if (name.startsWith('ctx.loader.'))
    return join(machine.api('ctx.loader.entry'), bagOf(machine.api('ctx.loader.entry')))
  return name === 'ctx.effect' ? result : UNKNOWN
}
