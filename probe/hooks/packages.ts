/** CommonJS packages that go round Node's built-ins, or queue work on other callers' behalf. */
import { Hook } from 'require-in-the-middle'
import { isRecord } from '../../evidence/values.ts'
import { actorAt, inScope } from '../attribution.ts'
import { reportCommand, variablesOf } from '../commands.ts'
import { guarded, hook, hookInherited, type Inspect, throwing } from '../hook.ts'
import { Outflow, piecesOf } from '../wire/outflow.ts'
import { hookUndiciFile } from './http.ts'

const PTY_PACKAGES = ['node-pty', '@lydell/node-pty', '@homebridge/node-pty-prebuilt-multiarch']

const terminals = new WeakMap<object, Outflow>()

const inspectInput: Inspect<object> = ([data], terminal) => {
  const refusal = terminals.get(terminal)?.inspect(piecesOf(false, data, 'utf8'))
  return refusal && throwing(refusal)
}

const inspectTerminal: Inspect = (args, _self, trap) => {
  const actor = actorAt(trap)
  if (!actor) return undefined
  const [file, words, options] = args
  const given = isRecord(options) ? options : {}
  const argv = [String(file || 'sh'), ...[words ?? []].flat().map(String)]
  const { activity, refusal, env } = reportCommand(actor, {
    op: 'pty',
    argv,
    env: variablesOf(given.env),
    cwd: given.cwd,
  })
  if (refusal) return throwing(refusal)
  args[2] = { ...given, env }
  return proceed => {
    const terminal = inScope(actor, proceed) as object
    terminals.set(terminal, new Outflow(actor, activity))
    hookInherited(terminal, 'write', 'node-pty.write', inspectInput)
    return terminal
  }
}

function hookFile(exports: unknown, file: string): void {
  if (file.startsWith('undici')) hookUndiciFile(exports, file)
  else if (isRecord(exports))
    for (const name of ['UnixTerminal', 'WindowsTerminal']) hook(exports, name, 'node-pty', inspectTerminal)
}

/** An `import` of these packages is not seen, but the files that they `require` in turn are. */
export function hookPackages(): void {
  new Hook([...PTY_PACKAGES, 'undici'], { internals: true }, (exports, file) => {
    guarded('require', () => hookFile(exports, file))
    return exports
  })
}
