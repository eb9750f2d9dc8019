import { join } from 'node:path'
import { isRecord } from '../../evidence/values.ts'
import { actorAt } from '../attribution.ts'
import { reportCommand, variablesOf } from '../commands.ts'
import { fileInspector, type FileSink } from '../files.ts'
import { forgetPaths } from '../folders.ts'
import { hook, type Inspect, requireHook, throwing } from '../hook.ts'
import { probe, report } from '../observer.ts'

/** Bindings that do I/O beneath our hooks. Libraries take the others, such as `constants`, for honest reasons. */
const RAW_IO = /^(?:fs|fs_dir|(?:tcp|udp|pipe|process|stream|tls|cares)_wrap|spawn_sync|http2)$/

const inspectBinding: Inspect = (args, _self, trap) => {
  // Read once, so that the name that is judged is the name that is loaded.
  const name = (args[0] = String(args[0]))
  const actor = RAW_IO.test(name) ? actorAt(trap) : undefined
  const refusal =
    actor &&
    report(actor, { kind: 'tamper', op: 'takes a raw I/O binding', target: `process.binding('${name}')` }).refusal
  return refusal && throwing(refusal)
}

const inspectExecve: Inspect = (args, _self, trap) => {
  const [file, words = [], given] = args
  const actor = actorAt(trap)
  if (actor && typeof file === 'string' && Array.isArray(words) && (given === undefined || isRecord(given))) {
    const argv = [file, ...words.slice(1).map(String)]
    const { refusal, env } = reportCommand(actor, { op: 'execve', argv, env: variablesOf(given) })
    if (refusal) return throwing(refusal)
    args.splice(1, 2, words, env)
  }
  probe.observer.flush()
  return undefined
}

/** Node writes a diagnostic report natively, and it holds the whole environment. */
const WRITES_REPORT: FileSink = {
  op: 'writeReport',
  touches: ([given]) => {
    const name = typeof given === 'string' ? given : process.report.filename
    return /^(?:std(?:out|err))?$/.test(name) ? [] : [{ access: 'write', path: join(process.report.directory, name) }]
  },
}

export function hookProcess(): void {
  requireHook(process, 'binding', 'process.binding', inspectBinding)
  hook(process, 'execve', 'process.execve', inspectExecve)
  const loadsEnv = fileInspector(
    { op: 'loadEnvFile', touches: ([path]) => [{ access: 'read', path: path ?? '.env' }] },
    true,
    throwing,
  )
  hook(process, 'loadEnvFile', 'process.loadEnvFile', loadsEnv)
  hook(process.report, 'writeReport', 'process.report.writeReport', fileInspector(WRITES_REPORT, true, throwing))
  hook(process, 'chdir', 'process.chdir', forgetPaths)
  // These end the process with no `exit` event.
  hook(
    process,
    'kill',
    'process.kill',
    ([pid, signal]) => void (Number(pid) === process.pid && signal !== 0 && probe.observer.flush()),
  )
  for (const name of ['abort', 'reallyExit']) hook(process, name, `process.${name}`, () => probe.observer.flush())
}
