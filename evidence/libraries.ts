import { createRequire } from 'node:module'

interface Libraries {
  'ipaddr.js': typeof import('ipaddr.js')
  'js-yaml': typeof import('js-yaml')
  pino: typeof import('pino')
  tldts: typeof import('tldts')
  /** For writing, since it keeps comments. */
  yaml: typeof import('yaml')
}

/** Set by the build, which puts each of these libraries in one file beside the bundles. */
declare const BUNDLED: true | undefined

const load = createRequire(import.meta.url)
const loaded: Partial<Libraries> = {}

/** Loads a library on first need, so that a process that never needs it does not pay for it at start. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  return (loaded[name] ??= load(typeof BUNDLED === 'undefined' ? name : `./vendor/${name}.cjs`) as Libraries[Name])
}
