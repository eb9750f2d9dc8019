/** When records go to the collector. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Facade } from '../../evidence/facade.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import { LAST_CHANCE_MS } from '../host.ts'
import { Backlog } from './backlog.ts'
import { Collector, type CollectorConfig } from './collector.ts'

const POLL_MS = 1000
const MAX_PAUSE_MS = 60_000

/** A backlog outlives a reload of the plugin, which would otherwise send everything again. */
const backlogs = new WeakMap<Facade, Backlog>()

/** Sends the run's records, and returns the function that sends the rest and stops. `onTrouble` hears of each change. */
export function startExport(
  probe: Facade,
  config: CollectorConfig,
  onTrouble: (problem: string | undefined) => void,
): () => Promise<void> {
  const backlog = getOrCreate(backlogs, probe, () => new Backlog(probe))
  const collector = new Collector(config, probe.run)
  const closing = new AbortController()
  let isLate = false
  let trouble: string | undefined

  function report(problem: string | undefined): void {
    if (problem !== trouble) onTrouble((trouble = problem))
  }

  /** Returns whether nothing waits any more. */
  async function drain(): Promise<boolean> {
    for (let batch; (batch = await backlog.next(config.send)).length > 0;) {
      if (isLate) return false
      const failure = await collector.send(batch)
      if (!failure) report(undefined)
      else if (failure.final) report(`OTLP records were dropped: ${failure.reason}`)
      else {
        report(`OTLP records were not delivered: ${failure.reason}`)
        return false
      }
      backlog.done()
    }
    return true
  }

  async function keepSending(): Promise<void> {
    let pause = POLL_MS
    // The pauses vary, so that a fleet does not come back all at once.
    const rest = (): Promise<boolean> =>
      sleep(pause * (0.8 + Math.random() * 0.4), true, { signal: closing.signal, ref: false }).catch(() => false)
    while (await rest()) pause = (await drain()) ? POLL_MS : Math.min(pause * 2, MAX_PAUSE_MS)
    probe.flush()
    if (!(await drain()) && trouble === undefined) report('OTLP records were not delivered: the time ran out')
  }

  const running = keepSending().catch((error: unknown) => report(`the OTLP export stopped: ${messageOf(error)}`))
  return async () => {
    const deadline = setTimeout(() => {
      isLate = true
      collector.close()
    }, LAST_CHANCE_MS)
    closing.abort()
    await running
    clearTimeout(deadline)
    collector.close()
  }
}
