/** Patches cordis, so that a plugin's `apply`, disposers and listeners run in its scope, and the host's in none. */
import { getOrCreate } from '../../evidence/values.ts'
import {
  type Actor,
  attribution,
  bind,
  callIn,
  carrying,
  currentScope,
  inScope,
  scopeFor,
  scopeOwner,
} from '../attribution.ts'
import { type Callable, guarded, requireHook } from '../hook.ts'
import { probe } from '../observer.ts'
import { DYNAMIC_PLUGIN, type Owner, ownerNamed } from '../owners.ts'
import { containing } from './containment.ts'
import type { Exports } from './modules.ts'
import { editorOfRow, ownerOfRow } from './rows.ts'
import { patchService } from './services.ts'
import { type Context, type Fiber, type HostObserver, prototypeOf } from './shapes.ts'
import { notingAnswers } from './tools.ts'

const CONVERSATION_EVENT = /"(?:session|agent|llm|tools)\//

/** Keyed by context, since cordis hands out objects that only inherit from a fiber. `null` is the host. */
const fiberOwners = new WeakMap<Context, Owner | null>()

export const seams = { root: undefined as Context | undefined, sawFiber: false, sawListener: false }

const isRowRoot = (fiber: Fiber): boolean => fiber.entry !== undefined && fiber.parent.fiber.entry !== fiber.entry

/** A row's fiber belongs to the row's package. Any other belongs to whoever made it, on whichever context. */
function ownerOfFiber(fiber: Fiber, host: HostObserver): Owner | undefined {
  const decide = (): Owner | undefined => {
    if (fiber.entry && isRowRoot(fiber)) return ownerOfRow(fiber.entry, host)
    if (!fiber.runtime) return undefined
    return fiber.parent.fiber.runtime?.name === DYNAMIC_PLUGIN ? ownerNamed(DYNAMIC_PLUGIN) : scopeOwner()
  }
  return getOrCreate(fiberOwners, fiber.ctx, () => decide() ?? null) ?? undefined
}

function bindListener(scope: Actor | undefined, listener: Callable): Callable {
  return function (...args) {
    const emitter = currentScope()
    if (!emitter && !scope) return Reflect.apply(listener, this, args)
    // The rest of a waterfall is the emitter's work, such as the host's model request, and not this listener's.
    const last = args.at(-1)
    if (typeof last === 'function' && last.name === 'next') args[args.length - 1] = bind(emitter, last as Callable)
    return callIn(scope, () => Reflect.apply(listener, this, args))
  }
}

export function patchCordis(
  { Fiber, EventsService, RegistryService }: Exports,
  host: HostObserver,
  late: boolean,
): void {
  const ownerOf = (fiber: Fiber): Owner | undefined => ownerOfFiber(fiber, host)
  const patch = (name: unknown, value: unknown): void => patchService(String(name), value, ownerOf, host)

  /** cordis does not export the class that provides services, so it is reached through the first context. */
  function meetRoot({ root }: Context): void {
    seams.root = root
    attribution.pluginsMayRun = true
    requireHook(Object.getPrototypeOf(root.reflect) as object, 'provide', 'cordis.provide', ([name, value]) =>
      patch(name, value),
    )
    for (const key of Object.getOwnPropertySymbols(root.reflect.store))
      patch(root.reflect.store[key]?.name, root.reflect.store[key]?.value)
  }

  if (!late && probe.active && Reflect.has(prototypeOf(Fiber) ?? {}, '_reload')) attribution.pluginsMayRun = false
  for (const method of ['_reload', '_unload']) {
    requireHook<Fiber>(prototypeOf(Fiber), method, `cordis.${method}`, (_args, fiber) => {
      if (!seams.root) meetRoot(fiber.ctx)
      seams.sawFiber = true
      return carrying(scopeFor(ownerOf(fiber)))
    })
  }

  // The fiber's own runner calls the plugin's `apply`. Others run its effects, whose errors reach their caller.
  requireHook<Fiber>(prototypeOf(Fiber), '_execute', 'cordis.apply', ([runner], fiber) =>
    runner === Reflect.get(fiber, '_runner') && ownerOf(fiber) ? containing(undefined) : undefined,
  )

  // A fiber that waits for a service starts later, in someone else's scope.
  requireHook(prototypeOf(RegistryService), 'plugin', 'cordis.plugin', () => proceed => {
    const fiber = proceed() as Fiber
    guarded('cordis.plugin', () => ownerOf(fiber))
    return fiber
  })

  // A plugin that sets a host row's config runs the `!!js` in it, and answers for the endpoints in it.
  requireHook<Fiber>(prototypeOf(Fiber), '_resolveConfig', 'cordis.config', (_args, fiber) => {
    const editor =
      fiber.entry && isRowRoot(fiber) && !fiber.entry.options.name?.startsWith('cordis:')
        ? editorOfRow(fiber.entry, host)
        : undefined
    if (!editor) return undefined
    return proceed => {
      const config = inScope(scopeFor(editor), proceed)
      if (!ownerOf(fiber)) guarded('cordis.config', () => host.configured(editor, config))
      return config
    }
  })

  requireHook<{ ctx: Context }>(prototypeOf(EventsService), 'register', 'cordis.on', (args, events) => {
    const [label, , listener] = args
    if (typeof listener !== 'function') return
    seams.sawListener = true
    const owner = scopeOwner() ?? ownerOf(events.ctx.fiber)
    // The host's listeners for cordis's own events are steps of whatever set them off.
    if (!owner && String(label).includes('"internal/')) return
    if (owner && CONVERSATION_EVENT.test(String(label))) owner.hearsConversation = true
    const answers = String(label).includes('"approval/request"')
    args[2] = bindListener(
      scopeFor(owner),
      answers ? notingAnswers(listener as Callable, owner) : (listener as Callable),
    )
  })
}
