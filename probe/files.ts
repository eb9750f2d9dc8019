/** The path that every file call takes. Repeats and floods leave it early, before the stack or the disk is read. */
import { sep } from 'node:path'
import type { Access, FileActivity } from '../evidence/activity.ts'
import { isWithin } from '../evidence/home.ts'
import { type Actor, actorOf, attribution, scopeFor, scopeOwner } from './attribution.ts'
import type { Callable, Inspect, Plan } from './hook.ts'
import { probe, type Refusal, report, reportStep } from './observer.ts'
import { isOwnCode, originOf, type Owner } from './owners.ts'
import { absolute, followLinks, forgetPaths, pathGeneration, pathText } from './paths.ts'
import type { Slot } from './ring.ts'
import { framesBelow } from './stack.ts'

export interface Touch {
  access: Access
  path: unknown
  /** The call works on a link itself, not on what it points to. */
  onLink?: true
  /** Judged, but part of the event of the call's other path. */
  implied?: true
  source?: unknown
  result?: FileActivity['result']
}

export interface FileSink {
  op: string
  /** Set where the first argument is the only path, and is always used this way. */
  only?: Access
  touches(args: unknown[], self: unknown): Touch[]
  /** The call can make a path mean another file. */
  relinks?: true
}

export const fileWatch = { stateDir: '' }

const isReading = (access: Access): boolean => access === 'look' || access === 'list' || access === 'read'

/** Node's own steps inside one call (`rm`, `cp`, `glob`), and its loading of modules. A stream's `open` is its one event. */
const NODE_STEP = /^node:(?:fs|internal\/(?:modules|source_map|fs\/(?!streams)|deps))/

/** What Node's module loader reads. */
const SOURCE_FILE = /\.[cm]?[jt]s$/
const LOADABLE = /\.(?:[cm]?[jt]s|json|node|map)$/

/**
 * Reading the stack costs more than a `stat`. So once it has named one plugin `STREAK` times in a row within a tick, it
 * is read only at every `SAMPLE`th call. With no scope to go by, that holds for repeats alone, and new paths read it.
 */
const STREAK = 32
const SAMPLE = 128
const streak = { owner: undefined as Owner | undefined, length: 0, folder: '' }

function endStreak(): void {
  streak.owner = undefined
  streak.length = 0
}

function extendStreak(owner: Owner | undefined, path: unknown): void {
  if (owner !== streak.owner) streak.length = 0
  streak.owner = owner
  if (!owner || ++streak.length < STREAK) return
  if (streak.length === STREAK) queueMicrotask(endStreak)
  streak.folder = typeof path === 'string' ? path.slice(0, path.lastIndexOf(sep) + 1) : ''
}

function streakOwner(): Owner | undefined {
  if (streak.length < STREAK || streak.length % SAMPLE === 0) return undefined
  streak.length++
  return streak.owner
}

/** The path of the call now running, whose steps (`readFileSync` calls `openSync`) are no events of their own. */
let outerPath: unknown
let outerWrites = false

function asOuterCall(path: unknown, writes: boolean): Plan {
  return proceed => {
    const previousPath = outerPath
    const previousWrites = outerWrites
    outerPath = path
    outerWrites = writes
    try {
      return proceed()
    } finally {
      outerPath = previousPath
      outerWrites = previousWrites
    }
  }
}

function describe(op: string, { access, path, onLink, source, result }: Touch): FileActivity | undefined {
  const text = pathText(path)
  if (!text) return undefined
  const asked = absolute(text)
  return {
    kind: isReading(access) ? 'fs.read' : 'fs.write',
    op,
    target: followLinks(asked, !onLink),
    asked,
    access,
    source: pathText(source),
    result,
  }
}

/** Reports one touch, and returns the slot for its repeats. A step of Node's is judged only where a rule has a stake. */
function reportTouch(actor: Actor, activity: FileActivity, implied: boolean): { refusal?: Refusal; slot?: Slot } {
  const caller = actor.frames[0]?.getFileName() ?? ''
  if (activity.kind === 'fs.read') {
    if (isOwnCode(activity.target)) return {}
    if (originOf(caller) === 'self' && isWithin(fileWatch.stateDir, activity.target)) return {}
  }
  if (!implied && !NODE_STEP.test(caller)) return report(actor, activity)
  if (!probe.observer.watches(activity)) return {}
  // Loading a credential as a module is a read like any other.
  return caller.startsWith('node:internal/modules') ? report(actor, activity) : { refusal: reportStep(actor, activity) }
}

/** Builds the inspector of one function. `refuse` fails the call in that function's own way. */
export function fileInspector(
  sink: FileSink,
  sync: boolean,
  refuse: (error: Refusal, args: unknown[]) => Plan,
): Inspect {
  const { op, only } = sink
  const lane = only && isReading(only) ? 'read' : 'write'
  const recent = new Map<unknown, Slot>()
  let recentEpoch = -1

  function countRepeat(owner: Owner, path: unknown): boolean {
    const epoch = probe.observer.ring.epoch + pathGeneration()
    if (epoch !== recentEpoch) {
      recent.clear()
      recentEpoch = epoch
    }
    const slot = recent.get(path)
    if (slot?.plugin !== owner.name) return false
    slot.count++
    return true
  }

  function shed(owner: Owner, args: unknown[]): boolean {
    if (!probe.observer.ring.isExhausted(owner.name, lane)) return false
    if (only !== 'look') {
      const activity = describe(op, sink.touches(args, undefined)[0] as Touch)
      if (!activity || probe.observer.watches(activity, owner)) return false
    }
    probe.observer.ring.shed(owner.name)
    return true
  }

  function inspectFully(args: unknown[], self: unknown, trap: Callable, scoped: Owner | undefined): Plan | undefined {
    const [path] = args
    const mayBeNode = outerPath !== undefined || op === 'realpath' || typeof path !== 'string' || LOADABLE.test(path)
    const settled = scoped && sync && !mayBeNode && streakOwner() === scoped ? scoped : undefined
    const frames = settled ? [] : framesBelow(trap, 1)
    if (
      NODE_STEP.test(frames[0]?.getFileName() ?? '') &&
      (only === 'look' || (only === 'read' && SOURCE_FILE.test(String(path))))
    )
      return undefined
    const actor = scopeFor(settled) ?? actorOf(frames, trap)
    if (sync && !settled) extendStreak(actor?.owner, path)
    if (!actor) return undefined
    if (sync && only && countRepeat(actor.owner, path))
      return only === 'look' ? undefined : asOuterCall(path, lane === 'write')
    const touches = sink.touches(args, self)
    for (const touch of touches) {
      const activity = describe(op, touch)
      const { refusal, slot } = activity ? reportTouch(actor, activity, touch.implied ?? false) : {}
      if (refusal) return refuse(refusal, args)
      if (slot && sync && only && typeof path === 'string') {
        countRepeat(actor.owner, undefined)
        recent.set(path, slot)
      }
    }
    if (sink.relinks) forgetPaths()
    return asOuterCall(
      path,
      touches.some(({ access }) => !isReading(access)),
    )
  }

  return (args, self, trap) => {
    const [path] = args
    if (
      path === outerPath &&
      path !== undefined &&
      sink.touches(args, self).every(({ access }) => outerWrites || isReading(access))
    ) {
      return undefined
    }
    const scoped = scopeOwner()
    // DSH looks at thousands of paths as it boots. A plugin that looks with no scope is missed, but no rule reads metadata.
    if (!scoped && only === 'look' && attribution.inHost) return undefined
    const likely = sync && only && typeof path === 'string' ? (scoped ?? streakOwner()) : undefined
    if (
      likely &&
      (countRepeat(likely, path) || ((scoped || (path as string).startsWith(streak.folder)) && shed(likely, args)))
    ) {
      return only === 'look' ? undefined : asOuterCall(path, lane === 'write')
    }
    return inspectFully(args, self, trap, scoped)
  }
}
