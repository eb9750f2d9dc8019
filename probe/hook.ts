/** Patches functions in place, and keeps the account of what is patched and what went wrong. */
import { probe } from './observer.ts'

export type Callable = (this: unknown, ...args: unknown[]) => unknown

/** Runs the call in place of the original, which `proceed` calls with the arguments as they now are. */
export type Plan = (proceed: () => unknown) => unknown

/** Looks at a call before it runs. `trap` is the frame just inside the caller's, for reading the stack. */
export type Inspect<Self = unknown> = (args: unknown[], self: Self, trap: Callable) => Plan | undefined | void

interface Patch {
  holder: object
  key: string
  site: string
  /** The functions that would skip us if they were put back. */
  beneath: unknown[]
}

const patches: Patch[] = []
const wrappers = new WeakSet<object>()
const overlays = new WeakMap<object, () => boolean>()
const gaps = new Set<string>()
const errors: Record<string, number> = {}

export function noteGap(gap: string): void {
  gaps.add(gap)
}

/** An error inside the probe is counted here, and never reaches the program. */
export function guarded<T>(site: string, work: () => T): T | undefined {
  try {
    return work()
  } catch {
    errors[site] = (errors[site] ?? 0) + 1
    return undefined
  }
}

/** A proxy shares the original's properties, prototype and `new` behaviour, so ordinary code cannot tell them apart. */
export function wrap<Self>(
  original: Callable,
  site: string,
  inspect: Inspect<Self>,
  overlaid?: () => boolean,
): Callable {
  const planFor = (args: unknown[], self: unknown, trap: unknown): Plan | undefined | void => {
    if (!probe.active) return undefined
    try {
      return inspect(args, self as Self, trap as Callable)
    } catch {
      errors[site] = (errors[site] ?? 0) + 1
    }
  }
  function apply(target: Callable, self: unknown, args: unknown[]): unknown {
    const plan = planFor(args, self, apply)
    return plan ? plan(() => Reflect.apply(target, self, args)) : Reflect.apply(target, self, args)
  }
  function construct(target: Callable, args: unknown[], newTarget: object): object {
    const proceed = (): object =>
      Reflect.construct(target, args, newTarget === wrapper ? target : (newTarget as Callable)) as object
    const plan = planFor(args, undefined, construct)
    return plan ? (plan(proceed) as object) : proceed()
  }
  const wrapper: Callable = new Proxy(original, { apply, construct })
  if (overlaid) overlays.set(apply, overlaid)
  wrappers.add(wrapper)
  return wrapper
}

/** Whether other code has since wrapped the function that this trap stands in, and so is on the stack of every call. */
export const isOverlaid = (trap: Callable): boolean => overlays.get(trap)?.() ?? false

/** Instrumentation that came before us keeps what it wrapped as `__original`. */
function layersOf(top: unknown, above: unknown[] = []): unknown[] {
  return typeof top === 'function' && !above.includes(top)
    ? layersOf(Reflect.get(top, '__original'), [...above, top])
    : above
}

/** Patches `holder[key]` where it exists, once. `overlaid` says when a function that leads here has been wrapped. */
export function hook<Self = unknown>(
  holder: object,
  key: string,
  site: string,
  inspect: Inspect<Self>,
  overlaid?: () => boolean,
): boolean {
  const original: unknown = Reflect.get(holder, key)
  if (typeof original !== 'function') return false
  if (wrappers.has(original)) return true
  const wrapper: Callable = wrap(
    original as Callable,
    site,
    inspect,
    overlaid ?? (() => Reflect.get(holder, key) !== wrapper),
  )
  if (!Reflect.set(holder, key, wrapper) && !Reflect.defineProperty(holder, key, { value: wrapper })) return false
  if (original.prototype?.constructor === original) Reflect.set(original.prototype as object, 'constructor', wrapper)
  patches.push({ holder, key, site, beneath: layersOf(original) })
  return true
}

/** Like `hook`, for a function without which the coverage is not full. */
export function requireHook<Self = unknown>(
  holder: object | undefined,
  key: string,
  site: string,
  inspect: Inspect<Self>,
  overlaid?: () => boolean,
): void {
  if (!holder || !hook(holder, key, site, inspect, overlaid)) noteGap(`${site} could not be hooked`)
}

/** Like `hook`, on whichever object of the prototype chain holds the method. */
export function hookInherited<Self = unknown>(
  instance: object | null,
  key: string,
  site: string,
  inspect: Inspect<Self>,
): boolean {
  if (instance === null) return false
  return Object.hasOwn(instance, key)
    ? hook(instance, key, site, inspect)
    : hookInherited(Reflect.getPrototypeOf(instance), key, site, inspect)
}

/** A function that wraps ours still leads to us. One that was beneath ours does not. */
export function health(): { gaps: string[]; errors: Record<string, number> } {
  const removed = patches.filter(({ holder, key, beneath }) =>
    beneath.includes(guarded('health', () => Reflect.get(holder, key))),
  )
  for (const { site } of removed) noteGap(`the hook on ${site} was removed`)
  return { gaps: [...gaps], errors: { ...errors } }
}

export const throwing =
  (error: Error): Plan =>
  () => {
    throw error
  }

export const rejecting =
  (error: Error): Plan =>
  () =>
    Promise.reject(error)

/** Fails through the call's callback, or by a throw where it has none. */
export function callingBack(error: Error, args: unknown[]): Plan {
  const callback = args.findLast(arg => typeof arg === 'function')
  return callback ? () => process.nextTick(callback as Callable, error) : throwing(error)
}
