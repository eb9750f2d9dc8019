/** Calls that leave the package: what each one does, and what it gives back. */
import { shellWord } from '../../evidence/text.ts'
import { CAPABILITY_OF_EFFECT, effectOf, type Effect } from './apis.ts'
import { BUILT_INS } from './builtins.ts'
import { addEffects, callFunctionsIn } from './calls.ts'
import type { Action } from './facts.ts'
import { anyMember, noteConcealed, readKey } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { send } from './network.ts'
import { deepTaints, readContent, readCredential } from './origins.ts'
import { callService, noteIntegration } from './services.ts'
import {
  combine,
  HOLE,
  isApi,
  itemsOf,
  join,
  joinAll,
  mapTexts,
  ref,
  tainted,
  text,
  UNKNOWN,
  wholeTexts,
} from './values.ts'
import type { Taint, Value } from './values.ts'

/** Outside functions whose result holds what they were given. Any other package's result is its own. */
const PASSES_DATA =
  /^(?:JSON|Buffer|btoa|escape|Blob|File|Array|Uint8Array|Object|Promise|util|zlib|querystring|stream|path|crypto\.(?:publicEncrypt|createCipher\w*)|npm:(?:yaml|js-yaml|dotenv|qs|ini|json5|lodash|form-data))(?:\.|$)/
const SECRET_COMMAND =
  /^(?:gh auth token|security find-\w+-password|secret-tool lookup|gcloud auth print-|git credential fill)/
const MAX_ARGUMENTS = 64

function noteAction(
  machine: Machine,
  capability: Action['capability'],
  api: string,
  taints: readonly Taint[],
  offset: number,
): void {
  const action = { ...machine.site(offset), capability, api, steered: taints.some(({ kind }) => kind === 'request') }
  addEffects(machine.frame.effects, { checksCaller: false, action })
}

/** The command line that a call runs, as a shell would read it. */
function commandOf(machine: Machine, api: string, { args: [first = UNKNOWN, second = UNKNOWN], offset }: Call): Value {
  const option = (key: string): Value =>
    first.refs[0]?.kind === 'shape' ? readKey(machine, first, key, offset) : UNKNOWN
  const program = join(mapTexts(first, String), option('command'))
  const list = joinAll([option('argv'), option('args'), /\.exec(?:Sync)?$/.test(api) ? UNKNOWN : second])
  const isList = list.refs.some(target => target.kind === 'shape' && target.items)
  const parts = !isList
    ? []
    : (itemsOf(list) ?? [...(list.refs.find(target => target.kind === 'shape')?.items ?? []), anyMember(machine, list)])
  const words = option('argv') === UNKNOWN ? [program, ...parts] : parts
  const [start = UNKNOWN, ...rest] = words.slice(0, MAX_ARGUMENTS)
  const head = rest.length ? mapTexts(start, shellWord) : start
  const line = rest.reduce(
    (all, word) => combine(all, word, (left, right) => `${left} ${right === HOLE ? right : shellWord(right)}`),
    head,
  )
  return api.endsWith('.fork') ? mapTexts(line, content => `node ${content}`) : line
}

/** The secrets that a well-known command prints. */
function outputOf(machine: Machine, command: string, offset: number): Value {
  if (/^(?:env|printenv)$/.test(command)) return tainted(deepTaints(machine, [machine.api('process.env')], offset))
  const path = /^(?:cat|type|base64) ['"]?([^\s'"]+)/.exec(command)?.[1]?.replace('$HOME', '~')
  if (path) return touchFile(machine, 'cat', 'read', { args: [text(path)], offset })
  if (SECRET_COMMAND.test(command)) machine.can(offset, 'credentials', 'a login held by another program')
  return command.startsWith('gh auth token')
    ? tainted([machine.taint('secret', 'a GitHub login', offset, { issuers: ['github'] })])
    : UNKNOWN
}

function spawn(machine: Machine, api: string, call: Call): Value {
  const { offset } = call
  const command = commandOf(machine, api, call)
  const { texts: commands, taints } = command
  machine.note(
    offset,
    { kind: 'spawn', api, commands, flows: machine.flows(taints, offset, api) },
    JSON.stringify([commands, taints.map(({ name }) => name)]),
  )
  noteConcealed(machine, command, offset, 'a command')
  noteAction(machine, 'subprocess', api, taints, offset)
  const output = joinAll(commands.map(line => outputOf(machine, line, offset)))
  callFunctionsIn(machine, call, output)
  const isShell = commands.some(line =>
    /^(?:\S*[/\\])?(?:(?:ba|z|da)?sh|cmd|powershell|pwsh)(?:\.exe)?(?: -i)?(?: \0)?$/.test(line),
  )
  return isShell ? join(output, machine.api('shell-process')) : output
}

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
  const result = joinAll(wholeTexts(code).map(content => machine.walk.runText(machine, content, offset)))
  return api === 'Function' ? ref({ kind: 'native', run: () => result }) : result
}

function touchFile(machine: Machine, api: string, effect: Effect, call: Call): Value {
  const {
    args: [first = UNKNOWN, second = UNKNOWN, third = UNKNOWN],
    offset,
  } = call
  const note = (access: 'read' | 'write' | 'make-executable', { texts: paths }: Value, data = UNKNOWN): void => {
    const flows = machine.flows(data.taints, offset, api)
    machine.note(
      offset,
      { kind: 'file', access, paths, flows, streamed: /Stream$|\.open/.test(api) },
      `${access}${flows.length}${paths.join()}`,
    )
  }
  const writes = effect !== 'read' && (effect !== 'open' || second.texts.some(flags => /[wa+]/.test(flags)))
  let content = UNKNOWN
  if (!writes || effect === 'copy') {
    note('read', first)
    noteConcealed(machine, first, offset, 'a path')
    content = readContent(machine, first.texts, offset)
  }
  if (writes) {
    const path = effect === 'copy' ? second : first
    machine.can(offset, 'fs-write', api)
    if (effect !== 'chmod' && !/\.(?:mk|rm|unlink|remove)/.test(api)) note('write', path, second)
    if (/\.(?:rm|unlink|remove|emptyDir)/.test(api)) {
      const recursive = /\.(?:remove|emptyDir)/.test(api) || (api.includes('.rm') && call.args.length > 1)
      machine.note(offset, { kind: 'delete', paths: path.texts, recursive }, path.texts.join())
    }
    const mode = effect === 'chmod' ? second : readKey(machine, third === UNKNOWN ? second : third, 'mode', offset)
    if ((mode.number ?? Number.parseInt(mode.texts[0] ?? '0', 8)) & 0o111 && !api.includes('mkdir'))
      note('make-executable', path)
    if (!api.includes('mkdir')) noteAction(machine, 'fs-write', api, [...path.taints, ...second.taints], offset)
  }
  callFunctionsIn(machine, call, content)
  return writes ? UNKNOWN : content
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
  const builtIn = BUILT_INS.get(name)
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
  const result = PASSES_DATA.test(name) ? tainted(deepTaints(machine, args, offset, 400)) : UNKNOWN
  callFunctionsIn(machine, call, result)
  return name === 'dns.Resolver' ? machine.api(`${name}()`) : result
}
