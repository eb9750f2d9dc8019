/** The path that every file call takes. Repeats and floods leave it early, before the stack or the disk is read. */
import type { Access, FileActivity } from '../evidence/activity.ts'
import { isWithin } from '../evidence/home.ts'
import { type Actor, actorOf, attribution, scopeOwner } from './attribution.ts'
import { forgetPaths, pathGeneration } from './folders.ts'
import type { Callable, Inspect, Plan } from './hook.ts'
import { probe, type Refusal, report, reportStep } from './observer.ts'
import { isOwnCode, type Owner, pathOfScript } from './owners.ts'
import { absolute, followLinks, pathText } from './paths.ts'
import type { Slot } from './ring.ts'
import { type Frames, framesBelow } from './stack.ts'
import { extendStreak, isInStreakFolder, isSweeping, noteNewPath, STREAK, streakOwner } from './streak.ts'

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

/** The promisified `exists` skips our hook, and shows only as Node's call of `access`. */
const isNodeStep = (op: string, frames: Frames): boolean =>
  op !== 'access' && NODE_STEP.test(frames[0]?.getFileName() ?? '')

/** What Node's module loader reads. */
const SOURCE_FILE = /\.[cm]?[jt]s$/
const INSTALLED_MODULE = /node_modules.+(?:\.[cm]?js|package\.json)$/
const LOADABLE = /\.(?:[cm]?[jt]s|json|node|map)$/

/**
 * DSH makes thousands of calls as it boots, which are not worth a look at the stack. A plugin's call with no scope is
 * missed only if it reads metadata or an installed module, in which no rule has a stake.
 */
function isBootWork(only: Access | undefined, path: unknown): boolean {
  if (only === 'look' || !attribution.pluginsMayRun) return true
  const text = only === 'read' ? (path instanceof URL ? path.pathname : path) : undefined
  return typeof text === 'string' && INSTALLED_MODULE.test(text) && !text.includes('..')
}

/** The path of the call now running, whose steps (`readFileSync` calls `openSync`) are no events of their own. */
let outerPath: unknown
let outerWrites = false

const isOuterStep = ({ path, access }: Touch): boolean => path === outerPath && (outerWrites || isReading(access))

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

export function describeTouch(op: string, { access, path, onLink, source, result }: Touch): FileActivity | undefined {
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
    if (isWithin(fileWatch.stateDir, activity.target) && isOwnCode(pathOfScript(caller))) return {}
  }
  if (!implied && !isNodeStep(activity.op, actor.frames)) return report(actor, activity)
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
  const writes = only !== undefined && !isReading(only)
  const lane = writes ? 'write' : 'read'
  const recent = new Map<unknown, Slot>()
  let recentEpoch = -1

  /** The slots of paths that were judged since the last flush, and found ordinary. */
  function currentRecent(): Map<unknown, Slot> {
    const epoch = probe.observer.ring.epoch + pathGeneration()
    if (epoch !== recentEpoch) recent.clear()
    recentEpoch = epoch
    return recent
  }

  function countRepeat(owner: Owner, path: unknown, after = 0): boolean {
    const slot = currentRecent().get(path)
    if (slot?.series.plugin !== owner.name || slot.count < after) return false
    slot.count++
    return true
  }

  /** The call's one path, unless a rule has a stake in it. */
  function ordinaryActivity(owner: Owner, args: unknown[]): FileActivity | undefined {
    const activity = describeTouch(op, sink.touches(args, undefined)[0] as Touch)
    return activity && !probe.observer.watches(activity, owner) ? activity : undefined
  }

  function shed(owner: Owner, args: unknown[]): boolean {
    if (only !== 'look' && !ordinaryActivity(owner, args)) return false
    probe.observer.ring.shed(owner.name)
    return true
  }

  /** Whether a call was counted as a repeat or shed, with no look at the stack. */
  function countQuickly(path: string, args: unknown[], scoped: Owner | undefined): boolean {
    // Node's own async steps come a tick after their call, and only the stack tells them from a plugin's first few.
    if (!sync) return scoped !== undefined && countRepeat(scoped, path, STREAK)
    const owner = scoped ?? streakOwner()
    if (!owner) return false
    const mayShed =
      probe.observer.ring.isExhausted(owner.name, lane) && (scoped !== undefined || isInStreakFolder(path))
    // Looking a new path up among the repeats would cost a flood of `stat`s more than all the rest.
    if (mayShed && only === 'look') return shed(owner, args)
    return countRepeat(owner, path) || (mayShed && shed(owner, args))
  }

  /** Whether a new path of a plugin's streak was recorded with no look at the stack. No rule may have a stake in it. */
  function recordQuickly(path: string, args: unknown[], scoped: Owner | undefined): boolean {
    const mayBeNode = outerPath !== undefined || op === 'realpath' || LOADABLE.test(path)
    const owner = mayBeNode || sink.relinks || !(scoped ?? isSweeping(path)) ? undefined : streakOwner()
    const activity = owner && owner === (scoped ?? owner) ? ordinaryActivity(owner, args) : undefined
    if (!owner || !activity) return false
    const slot = probe.observer.ring.record(owner.name, activity, { flagged: false })
    // Most paths of a sweep never come again.
    if (slot && slot.count > 1) currentRecent().set(path, slot)
    return true
  }

  function callerOf(path: unknown, trap: Callable): Actor | undefined {
    const frames = framesBelow(trap, 1)
    if (isNodeStep(op, frames) && (only === 'look' || (only === 'read' && SOURCE_FILE.test(String(path)))))
      return undefined
    const actor = actorOf(frames, trap)
    if (sync) extendStreak(actor?.owner, path)
    return actor
  }

  /** Lets the call run, with its own steps known for such. */
  const pass = (path: unknown): Plan | undefined =>
    only === 'look' || only === undefined ? undefined : asOuterCall(path, writes)

  return (args, self, trap) => {
    const path = args[0]
    if (path === outerPath && path !== undefined) {
      // Every `readFileSync` comes this way.
      if ((op === 'open' && args[1] === 'r') || sink.touches(args, self).every(isOuterStep)) return undefined
    }
    const scoped = scopeOwner()
    const repeatable = only !== undefined && typeof path === 'string'
    if (!scoped && attribution.inHost && isBootWork(only, path)) return pass(path)
    if (repeatable && (countQuickly(path, args, scoped) || (sync && recordQuickly(path, args, scoped))))
      return pass(path)
    const actor = callerOf(path, trap)
    if (!actor || (repeatable && !isNodeStep(op, actor.frames) && countRepeat(actor.owner, path))) return pass(path)

    if (repeatable && sync) noteNewPath()
    let changes = false
    for (const touch of sink.touches(args, self)) {
      const activity = describeTouch(op, touch)
      const { refusal, slot } = activity ? reportTouch(actor, activity, touch.implied ?? false) : {}
      if (refusal) return refuse(refusal, args)
      if (slot && repeatable) currentRecent().set(path, slot)
      changes ||= !isReading(touch.access)
    }
    if (sink.relinks) forgetPaths()
    return asOuterCall(path, changes)
  }
}
