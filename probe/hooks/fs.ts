import fs from 'node:fs'
import { dig } from '../../evidence/values.ts'
import { actorAt, carrying } from '../attribution.ts'
import { fileInspector, type FileSink } from '../files.ts'
import { callingBack, hook, type Inspect, type Plan, rejecting, requireHook, throwing } from '../hook.ts'
import { descriptorSinks, PATH_SINKS } from './fs-sinks.ts'

const failingIteration =
  (error: Error): Plan =>
  () =>
    (async function* () {
      yield await Promise.reject(error)
    })()

let handlesHooked = false

/** Node does not export `FileHandle`, so its methods are patched on the first handle that a plugin opens. */
function hookHandles(handle: object): object {
  if (handlesHooked) return handle
  handlesHooked = true
  for (const sink of descriptorSinks((_, self) => dig(self, 'fd'), 0)) {
    hook(
      Object.getPrototypeOf(handle) as object,
      sink.op,
      `FileHandle.${sink.op}`,
      fileInspector(sink, false, rejecting),
    )
  }
  return handle
}

function promiseInspector(sink: FileSink): Inspect {
  const inspect = fileInspector(sink, false, sink.op === 'glob' ? failingIteration : rejecting)
  if (sink.op !== 'open') return inspect
  return (args, self, trap) => {
    const plan = inspect(args, self, trap)
    return plan && !handlesHooked ? proceed => (plan(proceed) as Promise<object>).then(hookHandles) : plan
  }
}

function hookForms(name: string, sink: FileSink): void {
  hook(fs, `${name}Sync`, `fs.${name}Sync`, fileInspector(sink, true, throwing))
  hook(fs, name, `fs.${name}`, fileInspector(sink, false, name === 'openAsBlob' ? rejecting : callingBack))
  hook(fs.promises, name, `fs.promises.${name}`, promiseInspector(sink))
}

export function hookFs(): void {
  for (const sink of PATH_SINKS) {
    if (sink.op === 'realpath') {
      hook(fs.realpathSync, 'native', 'fs.realpathSync.native', fileInspector(sink, true, throwing))
      hook(fs.realpath, 'native', 'fs.realpath.native', fileInspector(sink, false, callingBack))
    }
    hookForms(sink.op, sink)
  }
  for (const sink of descriptorSinks(([fd]) => fd, 1)) hookForms(`f${sink.op}`, sink)
  // A stream opens its file a tick later, with no frame of its maker left on the stack.
  for (const name of ['ReadStream', 'WriteStream']) {
    requireHook(fs, name, `fs.${name}`, (_args, _self, trap) => carrying(actorAt(trap)))
    Reflect.set(fs, `File${name}`, Reflect.get(fs, name))
  }
}
