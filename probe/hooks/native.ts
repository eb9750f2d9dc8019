/** The ways to load native code. We see none of what it does, so the loading is the event. */
import { isAbsolute, sep } from 'node:path'
import { actorAt } from '../attribution.ts'
import { hook, type Inspect, requireHook, throwing } from '../hook.ts'
import { report } from '../observer.ts'
import { absolute, followLinks, pathText } from '../paths.ts'
import { loadQuietly } from './experimental.ts'

/** The system searches for a bare name, and `null` is the process itself, with its C library. */
function libraryAt(given: unknown): string | undefined {
  const name = given === null ? process.execPath : pathText(given)
  return name && (isAbsolute(name) || name.includes(sep)) ? followLinks(absolute(name), true) : name
}

export const loading =
  (op: string, at = 0): Inspect =>
  (args, _self, trap) => {
    const target = libraryAt(args[at])
    const actor = target === undefined ? undefined : actorAt(trap)
    const refusal = actor && report(actor, { kind: 'native.load', op, target: target as string }).refusal
    return refusal && throwing(refusal)
  }

export function hookNative(): void {
  requireHook(process, 'dlopen', 'process.dlopen', loading('dlopen', 1))
  const ffi = loadQuietly('node:ffi')
  if (ffi) for (const name of ['dlopen', 'DynamicLibrary']) hook(ffi, name, `ffi.${name}`, loading('ffi'))
}
