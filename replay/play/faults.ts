import { UserError } from '../../evidence/words.ts'
import { type Message, nameIn } from '../rpc.ts'

export interface Fault {
  /** A tool's or a method's name. */
  target: string
  kind: 'delay' | 'timeout' | 'error' | 'garbage' | 'disconnect'
  delayMs: number
  /** Only this call, counted from 1. */
  nth: number | undefined
  seen: number
}

/** @throws UserError unless it reads `NAME=KIND` or `NAME#N=KIND`. */
export function parseFault(text: string): Fault {
  const [, target, nth, kind, delayMs] =
    /^(.+?)(?:#([1-9]\d*))?=(?:(timeout|error|garbage|disconnect)|delay:(\d{1,9}))$/.exec(text) ?? []
  if (target === undefined)
    throw new UserError(
      `--fault ${text}: expected NAME or NAME#N, then =delay:MS, timeout, error, garbage or disconnect`,
    )
  return {
    target,
    kind: (kind ?? 'delay') as Fault['kind'],
    delayMs: Number(delayMs ?? 0),
    nth: nth === undefined ? undefined : Number(nth),
    seen: 0,
  }
}

/** The fault that is due for this request, which it counts. */
export function faultFor(faults: readonly Fault[], request: Message): Fault | undefined {
  const aimed = faults.filter(({ target }) => target === request.method || target === nameIn(request))
  for (const fault of aimed) fault.seen++
  return aimed.find(({ nth, seen }) => (nth ?? seen) === seen)
}
