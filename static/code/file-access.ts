/** Reading, writing and deleting files. */
import type { Effect } from './apis.ts'
import { callFunctionsIn, noteAction } from './calls.ts'
import { noteConcealed, readKey } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { readContent } from './origins.ts'
import { UNKNOWN, type Value } from './values.ts'

const opensToWrite = ({ texts, refs }: Value): boolean =>
  texts.some(flags => /[wa+]/.test(flags)) ||
  refs.some(flag => flag.kind === 'api' && /\.O_(?:WRONLY|RDWR|CREAT|APPEND)$/.test(flag.name))

export function touchFile(machine: Machine, api: string, effect: Effect, call: Call): Value {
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
  const writes = effect !== 'read' && (effect !== 'open' || opensToWrite(second))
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
