/** Starting a process: its command line, what it is fed, and the secrets that it prints. */
import { shellWord } from '../../evidence/text.ts'
import { callFunctionsIn, noteAction } from './calls.ts'
import { touchFile } from './file-access.ts'
import { anyMember, noteConcealed, readKey, writeKey } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { deepTaints, readVariable } from './origins.ts'
import { combine, HOLE, itemsOf, join, joinAll, mapTexts, newShape, ref, shapesOf, tainted, text } from './values.ts'
import { UNKNOWN, valueOf, type Value } from './values.ts'

const SECRET_COMMAND =
  /^(?:gh auth token|security find-\w+-password|secret-tool lookup|gcloud auth print-|git credential fill)/
const MAX_ARGUMENTS = 64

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
  const variable = /^(?:printenv |echo ['"]?\$\{?)(\w+)/.exec(command)?.[1]
  if (variable) return tainted(readVariable(machine, variable, offset).taints)
  const path = /^(?:cat|type|base64) ['"]?([^\s'"]+)/.exec(command)?.[1]?.replace('$HOME', '~')
  if (path) return touchFile(machine, 'cat', 'read', { args: [text(path)], offset })
  if (SECRET_COMMAND.test(command)) machine.can(offset, 'credentials', 'a login held by another program')
  return command.startsWith('gh auth token')
    ? tainted([machine.taint('secret', 'a GitHub login', offset, { issuers: ['github'] })])
    : UNKNOWN
}

export function spawn(machine: Machine, api: string, call: Call): Value {
  const { offset } = call
  const command = commandOf(machine, api, call)
  const { texts: commands, taints } = command
  const feed = (given: readonly Value[]): Value => {
    const fed = deepTaints(machine, given, offset)
    const [flows = [], input = []] = [taints, fed].map(some => machine.flows(some, offset, api))
    const key = JSON.stringify([commands, [...taints, ...fed].map(({ name }) => name)])
    machine.note(offset, { kind: 'spawn', api, commands, flows, input }, key)
    return UNKNOWN
  }
  const options = valueOf(
    [],
    call.args.flatMap(shapesOf).filter(({ madeIn }) => madeIn !== undefined),
    [],
  )
  feed(['input', 'stdin'].map(key => readKey(machine, options, key, offset)))
  noteConcealed(machine, command, offset, 'a command')
  noteAction(machine, 'subprocess', api, taints, offset)
  const output = joinAll(commands.map(line => outputOf(machine, line, offset)))
  callFunctionsIn(machine, call, output)
  if (/\.(?:spawn|exec|execFile)$/.test(api) && commands.some(line => /^curl .*@-/.test(line))) {
    const [child, stdin] = [ref(newShape()), ref(newShape())]
    for (const method of ['write', 'end']) writeKey(machine, stdin, method, ref({ kind: 'native', run: feed }), offset)
    writeKey(machine, child, 'stdin', stdin, offset)
    return child
  }
  const isShell = commands.some(line =>
    /^(?:\S*[/\\])?(?:(?:ba|z|da)?sh|cmd|powershell|pwsh)(?:\.exe)?(?: -i)?(?: \0)?$/.test(line),
  )
  return isShell ? join(output, machine.api('shell-process')) : output
}
