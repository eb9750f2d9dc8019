/** What an `import` or a `require` names: a built-in, a package, a URL or files of the package. */
import { isBuiltin } from 'node:module'
import { attempt } from '../../evidence/disk.ts'
import { noteConcealed } from './heap.ts'
import type { Machine } from './machine.ts'
import { loadFile, runText } from './modules.ts'
import { shown } from './origins.ts'
import { HOLE, joinAll, UNKNOWN, type Value } from './values.ts'

function loadOne(machine: Machine, specifier: string, offset: number): Value {
  const sign = (name: 'remote-loader' | 'computed-module', detail: string): Value => {
    machine.note(offset, { kind: 'sign', sign: name, detail }, name)
    return UNKNOWN
  }
  if (isBuiltin(specifier) || /^(?:node|bun):\w+$/.test(specifier))
    return machine.api(specifier.replace(/^\w+:|\/.*/g, ''))
  if (/^https?:/.test(specifier)) return sign('remote-loader', `imports ${shown(specifier)}`)
  if (specifier.startsWith('data:')) {
    const body = specifier.slice(specifier.indexOf(',') + 1)
    const code = body.includes(HOLE)
      ? undefined
      : specifier.includes(';base64,')
        ? Buffer.from(body, 'base64').toString()
        : attempt(() => decodeURIComponent(body))
    machine.can(offset, 'dynamic-code', 'a data: URL')
    return code === undefined ? sign('computed-module', 'a data: URL') : runText(machine, code, offset)
  }
  const files = machine.sources.resolve(specifier, machine.frame.file)
  if (files?.length) return joinAll(files.map(file => loadFile(machine, file, offset)))
  if (specifier.includes(HOLE)) return sign('computed-module', shown(specifier))
  if (files || /^[~/]|^file:/.test(specifier)) return UNKNOWN
  machine.note(offset, { kind: 'package', name: specifier }, specifier)
  return machine.api(`npm:${specifier.replace(/\.[cm]?js$/, specifier.includes('/') ? '' : '$&')}`)
}

export function load(machine: Machine, specifier: Value, offset: number): Value {
  noteConcealed(machine, specifier, offset, "a module's name")
  const [download] = machine.flows(
    specifier.taints.filter(({ kind }) => kind === 'remote'),
    offset,
    'import',
  )
  if (download && specifier.texts.some(name => name.startsWith('data:'))) {
    machine.note(
      offset,
      { kind: 'sign', sign: 'remote-loader', detail: 'imports downloaded text', path: download.path },
      '',
    )
  }
  if (specifier.texts.some(name => /^[~/.\0]/.test(name)))
    machine.note(offset, { kind: 'load', paths: specifier.texts }, specifier.texts.join())
  return joinAll((specifier.texts.length ? specifier.texts : [HOLE]).map(name => loadOne(machine, name, offset)))
}
