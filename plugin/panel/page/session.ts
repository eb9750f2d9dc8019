/** What every part of the page shares: its way to the desk, and its language. */
import { createContext, useContext, useEffect, useRef, useState } from 'react'
import { messageOf } from '../../../evidence/words.ts'
import type { Answers } from '../answers.ts'
import type { Endpoint, Request } from '../requests.ts'
import type { Wording } from './words/wording.ts'

export type Ask = <E extends Endpoint>(endpoint: E, request: Request<E>) => Promise<Answers[E]>

/** The standalone page's way to prove that it is the operator's. DSH's page has none. */
export interface Lock {
  isOpen(): Promise<boolean>
  /** The code to type into the terminal, if the panel runs in one. */
  code(): Promise<string | undefined>
}

export interface Session {
  ask: Ask
  say: Wording
  lock?: Lock
}

export const SessionContext = createContext(undefined as unknown as Session)

export const useSession = (): Session => useContext(SessionContext)
export const useWording = (): Wording => useSession().say

export interface Answered<Value> {
  value?: Value
  error?: string
}

const POLL_MS = 1500

/**
 * The latest answer, asked for again every `everyMs` while the tab is in view. One request is under way at a time, and
 * the last answer stays until the next is in, so fast scrolling or typing neither queues requests nor flickers.
 */
export function useAnswer<E extends Endpoint>(
  endpoint: E,
  request: Request<E>,
  everyMs: number | 'once' = POLL_MS,
  revision = 0,
): Answered<Answers[E]> {
  const { ask } = useSession()
  const [answered, setAnswered] = useState<Answered<Answers[E]>>({})
  const underWay = useRef<Promise<void>>()
  const asked = JSON.stringify(request)
  useEffect(() => {
    let wanted = true
    let timer: number | undefined
    async function poll(first: boolean): Promise<void> {
      await underWay.current
      if (wanted && (first || !document.hidden)) {
        await (underWay.current = ask(endpoint, JSON.parse(asked) as Request<E>).then(
          value => setAnswered({ value }),
          (error: unknown) => setAnswered(({ value }) => ({ value, error: messageOf(error) })),
        ))
      }
      if (wanted && everyMs !== 'once') timer = window.setTimeout(poll, everyMs, false)
    }
    void poll(true)
    return () => {
      wanted = false
      window.clearTimeout(timer)
    }
  }, [ask, endpoint, asked, everyMs, revision])
  return answered
}
