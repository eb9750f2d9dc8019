/**
 * Names who made a call. A plugin's frame on top of the stack settles it. Otherwise the async scope does, which follows
 * a plugin into its dependencies and into the host's services. With no scope, the stack is read further down.
 */
import { AsyncLocalStorage } from 'node:async_hooks'
import { type Callable, isOverlaid, type Plan } from './hook.ts'
import { libraryOf, type Origin, originOf, type Owner, pathOfScript, soleDependent } from './owners.ts'
import { type Frames, framesBelow } from './stack.ts'

export interface Actor {
  owner: Owner
  /** The top of the stack at the call. */
  frames: Frames
}

export const attribution = {
  /** In a plugin's worker or child process, the plugin that owns all of it. */
  sole: undefined as Owner | undefined,
  /** In a program whose entry point is a plugin's, the owner of calls that no frame accounts for. */
  fallback: undefined as Owner | undefined,
  /** Whether this is DSH, whose code also works on plugins' behalf. Another program's code is its own. */
  inHost: false,
  /** False while DSH prepares its profile, before it has started its first row. */
  pluginsMayRun: true,
  /** The package of that other program. */
  app: undefined as string | undefined,
}

export const DEEP = 32
/** Each `require` in a chain of them takes about ten frames. */
const DEEPEST = 512
const storage = new AsyncLocalStorage<Actor | undefined>()

export const currentScope = (): Actor | undefined => storage.getStore()
export const scopeOwner = (): Owner | undefined => attribution.sole ?? storage.getStore()?.owner
export const scopeFor = (owner: Owner | undefined): Actor | undefined => owner && { owner, frames: [] }

/** `undefined` is the host's scope. */
export function inScope<T>(scope: Actor | undefined, work: () => T): T {
  return attribution.sole || storage.getStore() === scope ? work() : storage.run(scope, work)
}

/** The plan that carries a call's owner into its callbacks. */
export const carrying =
  (scope: Actor | undefined): Plan =>
  proceed =>
    inScope(scope, proceed)

/** The nearest code on the stack that works for itself. */
export function decidingOrigin(frames: Frames): Owner | 'host' | undefined {
  for (const frame of frames) {
    const origin: Origin = originOf(frame.getFileName())
    if (origin === 'host' || typeof origin === 'object') return origin
  }
  return undefined
}

/**
 * Who made the call, given its top frames; `undefined` for the host. Each frame read costs microseconds, so more are
 * read only if those do not decide: always with no scope, and with one only where `forSite` asks for the calling line.
 */
export function actorOf(frames: Frames, trap: Callable, forSite = false): Actor | undefined {
  const scope = storage.getStore()
  let origin = decidingOrigin(frames)
  if (origin === undefined && (forSite || !(scope ?? attribution.sole)))
    origin = decidingOrigin((frames = framesBelow(trap, DEEP)))
  if (attribution.sole) return { owner: attribution.sole, frames }
  if (origin === undefined && !scope && frames.length === DEEP)
    origin = decidingOrigin((frames = framesBelow(trap, DEEPEST)))
  if (typeof origin === 'object') {
    // A plugin that wraps a built-in is on top of everyone's calls of it, and in DSH its own calls have its scope.
    if (!attribution.inHost || origin === scope?.owner || !isOverlaid(trap)) return { owner: origin, frames }
    return scope ? { owner: scope.owner, frames: framesBelow(trap, DEEP) } : undefined
  }
  // A host service's own line says less than the plugin's call of that service.
  if (origin === 'host')
    return attribution.inHost && scope
      ? { owner: scope.owner, frames: [...frames, ...scope.frames].slice(-DEEP) }
      : undefined
  const owner = scope?.owner ?? (attribution.inHost ? undefined : (dependentOn(frames) ?? attribution.fallback))
  return owner && { owner, frames }
}

function dependentOn(frames: Frames): Owner | undefined {
  const script = frames.map(frame => frame.getFileName()).findLast(name => originOf(name) === 'library')
  return script ? soleDependent(script, attribution.app) : undefined
}

/** Keeps enough of the stack to name the calling line after the call has returned. */
export function actorAt(trap: Callable): Actor | undefined {
  return actorOf(framesBelow(trap, 1), trap, true)
}

/** Who made the call, unless it is a step that one of the Node modules in `steps` takes inside another call. */
export function actorOutside(steps: RegExp, trap: Callable): Actor | undefined {
  const frames = framesBelow(trap, 1)
  return steps.test(frames[0]?.getFileName() ?? '') ? undefined : actorOf(frames, trap)
}

/** Whoever's code calls a host service. The model adapter also asks for keys, while it works for a plugin that never sees them. */
export function directCaller(trap: Callable): Actor | undefined {
  const frames = framesBelow(trap, 8)
  return decidingOrigin(frames) === 'host' ? undefined : actorOf(frames, trap)
}

/** The plugin's own file and line behind a call, or failing that, its dependency's. */
export function siteOf({ owner, frames }: Actor): string | undefined {
  const all = [...frames, ...framesBelow(undefined, 2 * DEEP)]
  const from = (origin: Origin): NodeJS.CallSite | undefined =>
    all.find(frame => originOf(frame.getFileName()) === origin)
  const frame = from(owner) ?? from('library') ?? from('host')
  return frame && `${pathOfScript(frame.getFileName() ?? '')}:${frame.getLineNumber()}`
}

/** Whose code made a call: the plugin's own, or a library's. `undefined` where the host did, or the frames do not say. */
export function authorOfCall({ owner, frames }: Actor): { library?: string } | undefined {
  for (const frame of frames) {
    const script = frame.getFileName()
    const origin = originOf(script)
    if (origin === owner || frame.isEval()) return {}
    if (origin === 'node' || origin === 'self') continue
    if (origin !== 'library') return undefined
    const library = libraryOf(script ?? '')?.name
    if (library !== '@deepseek-ai/cordis') return { library }
  }
  return undefined
}

/** An async generator's body runs in whichever scope pulls from it, unless each pull is sent back. */
function bindIteration(scope: Actor | undefined, result: unknown): unknown {
  if (typeof result !== 'object' || result === null || !Object.isExtensible(result)) return result
  if (Reflect.get(result, Symbol.toStringTag) !== 'AsyncGenerator') return result
  for (const key of ['next', 'return', 'throw']) {
    const value = bind(scope, Reflect.get(result, key) as Callable)
    Object.defineProperty(result, key, { value, configurable: true, writable: true })
  }
  return result
}

/** Runs a call in a scope, and with it the generator that the call returns. */
export function callIn(scope: Actor | undefined, call: () => unknown): unknown {
  return bindIteration(scope, inScope(scope, call))
}

/** The same function, always run in `scope`, whoever calls it. */
export function bind(scope: Actor | undefined, callback: Callable): Callable {
  return new Proxy(callback, {
    apply: (target, self, args: unknown[]) => callIn(scope, () => Reflect.apply(target, self, args)),
  })
}
