import vm from 'node:vm'
import type { Callable } from './hook.ts'

export type Frames = readonly NodeJS.CallSite[]

// A realm of its own has an `Error` that no plugin can reconfigure, and whose settings need no saving and restoring.
const capture = vm.runInContext(
  `(error => {
    error.prepareStackTrace = (_, frames) => frames
    return (below, limit) => {
      const holder = {}
      error.stackTraceLimit = limit
      error.captureStackTrace(holder, below)
      return holder.stack
    }
  })(Error)`,
  vm.createContext(vm.constants.DONT_CONTEXTIFY),
  'node:stakeout',
) as (below: Callable | undefined, limit: number) => unknown

/** Up to `limit` frames, starting with the caller of `below`. */
export function framesBelow(below: Callable | undefined, limit: number): Frames {
  const frames = capture(below, limit)
  // While V8 formats another stack, it gives text in place of frames.
  return Array.isArray(frames) ? (frames as Frames) : []
}
