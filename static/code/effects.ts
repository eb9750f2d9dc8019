/** Calls that leave the package: what each one does, and what it gives back. */
import { CAPABILITY_OF_EFFECT, effectOf, type Effect } from './apis.ts'
import { BUILT_INS } from './builtins.ts'
import { callFunctionsIn, noteAction } from './calls.ts'
import { touchFile } from './file-access.ts'
import { readKey } from './heap.ts'
import { callLibrary, LIBRARY_FUNCTIONS } from './libraries.ts'
import type { Call, Machine } from './machine.ts'
import { send } from './network.ts'
import { deepTaints, readCredential } from './origins.ts'
import { spawn } from './processes.ts'
import { callService, noteIntegration } from './services.ts'
import { isApi, joinAll, ref, tainted, UNKNOWN, wholeTexts, type Value } from './values.ts'

/** Built-in functions whose result holds what they were given. */
const PASSES_DATA =
  /^(?:JSON|Buffer|btoa|escape|Blob|File|Array|Uint8Array|Object|Promise|util|zlib|querystring|stream|path|crypto\.(?:publicEncrypt|createCipher\w*))(?:\.|$)/

function evaluateText(machine: Machine, api: string, { args, offset }: Call): Value {
  const code = (api === 'Function' ? args.at(-1) : args[0]) ?? UNKNOWN
  const [download] = machine.flows(
    code.taints.filter(({ kind }) => kind === 'remote'),
    offset,
    api,
  )
  if (download)
    machine.note(
      offset,
      { kind: 'sign', sign: 'remote-loader', detail: `${api} runs downloaded text`, path: download.path },
      api,
    )
  if (code.taints.some(({ kind }) => kind === 'decoded')) {
    machine.note(offset, { kind: 'sign', sign: 'obfuscation', detail: `${api} runs text that is kept encoded` }, api)
  }
  noteAction(machine, 'dynamic-code', api, code.taints, offset)
  const known = wholeTexts(code)
  if (known.length === 0 || known.length < code.texts.length || code.taints.length)
    machine.note(offset, { kind: 'unread-code', api }, '')
  const result = joinAll(known.map(content => machine.walk.runText(machine, content, offset)))
  return api === 'Function' ? ref({ kind: 'native', run: () => result }) : result
}

function perform(machine: Machine, api: string, effect: Effect, call: Call): Value {
  const {
    args: [first = UNKNOWN],
    offset,
  } = call
  if (effect === 'credential') return readCredential(machine, first, offset)
  // Libraries find the global object this way.
  if (effect === 'evaluate' && /^return this;?$/.test(first.texts[0] ?? ''))
    return ref({ kind: 'native', run: () => machine.api('globalThis') })
  if (effect === 'database' && first.texts.length === 1 && first.texts[0] === ':memory:') return UNKNOWN
  machine.can(offset, CAPABILITY_OF_EFFECT[effect], api)
  switch (effect) {
    case 'request':
    case 'connect':
    case 'client':
    case 'lookup':
      return send(machine, api, effect, call)
    case 'spawn':
      return spawn(machine, api, call)
    case 'evaluate':
      return evaluateText(machine, api, call)
    case 'read':
    case 'open':
    case 'write':
    case 'copy':
    case 'chmod':
      return touchFile(machine, api, effect, call)
    case 'keychain':
      return tainted([machine.taint('secret', 'a password store entry', offset)])
    default:
      callFunctionsIn(machine, call, UNKNOWN)
      return BUILT_INS.has(api) ? first : UNKNOWN
  }
}

function startWorker(machine: Machine, call: Call): Value {
  const {
    args: [source = UNKNOWN, options = UNKNOWN],
    offset,
  } = call
  const isCode = options.refs.some(target => target.kind === 'shape' && target.cells.has('eval'))
  return isCode
    ? perform(machine, 'worker_threads.Worker', 'evaluate', call)
    : machine.walk.load(machine, source, offset)
}

export function callApi(machine: Machine, name: string, call: Call): Value {
  const { args, offset } = call
  const isOutside = name.startsWith('npm:') || name.startsWith('ctx.')
  if (isOutside) noteIntegration(machine, name, call)
  const effect = effectOf(name)
  if (effect) return perform(machine, name, effect, call)
  const builtIn = BUILT_INS.get(name) ?? LIBRARY_FUNCTIONS.get(name)
  if (builtIn) return builtIn(machine, call, args[0] ?? UNKNOWN, args[1] ?? UNKNOWN)
  if (name.startsWith('ctx.')) return callService(machine, name, call)
  if (name === 'worker_threads.Worker') return startWorker(machine, call)
  if (name.startsWith('request.')) {
    const data = tainted([machine.taint('request', 'the request', offset)])
    if (name === 'request.headers.get')
      readKey(machine, machine.api('request.headers'), args[0]?.texts[0] ?? '', offset)
    callFunctionsIn(machine, call, data)
    return name.endsWith('.on') ? machine.api('request') : data
  }
  if (name.startsWith('shell-process.') && name.endsWith('.pipe') && args[0]?.refs[0]?.kind === 'connection') {
    machine.note(offset, { kind: 'sign', sign: 'reverse-shell', detail: "a shell's output is piped to a socket" }, '')
  }
  if (name === 'crypto.timingSafeEqual') machine.note(offset, { kind: 'hash-check' }, '')
  // A package that is handed the request under such a name is taken to check it.
  if (
    isOutside &&
    /trust|auth|origin|loopback|verify|reject|guard/i.test(name) &&
    args.some(arg => isApi(arg, 'request'))
  ) {
    machine.frame.effects.checksCaller = true
  }
  if (name.startsWith('npm:')) return callLibrary(machine, name, call)
  const result = PASSES_DATA.test(name) ? tainted(deepTaints(machine, args, offset, 400)) : UNKNOWN
  callFunctionsIn(machine, call, result)
  return name === 'dns.Resolver' ? machine.api(`${name}()`) : result
}
