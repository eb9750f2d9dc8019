import { setTimeout as sleep } from 'node:timers/promises'
import type { AlertConfig } from '../../evidence/config.ts'
import type { Facade } from '../../evidence/facade.ts'
import { Alerter } from './alerter.ts'
import { LAST_CHANCE_MS } from '../host.ts'
import { followFindings } from './run-findings.ts'
import { SERVICES } from './services.ts'
import { deliver } from './webhook.ts'

const POLL_MS = 500
const MAX_WAITING = 100
/** At shutdown the alerts that wait go as one short burst, at a pace that every service takes. */
const HURRIED_GAP_MS = 250

const alerter = new Alerter()

/** Sends the run's findings to the webhook, and returns the function that stops. */
export function startAlerts(
  probe: Facade,
  config: AlertConfig,
  url: string,
  onFailure: (reason: string) => void,
): () => Promise<void> {
  const stop = new AbortController()
  const sending = new Set<Promise<void>>()
  const findings = followFindings(probe)
  let { gapMs } = SERVICES[config.format]
  let nextTurn: Promise<unknown> = Promise.resolve()

  function waitTurn(): Promise<unknown> {
    const turn = nextTurn
    nextTurn = turn.then(() => sleep(gapMs, undefined, { signal: stop.signal, ref: false })).catch(() => undefined)
    return turn
  }

  function poll(): void {
    // A failing webhook's retries can outrun its pace. The findings keep until there is room.
    if (sending.size >= MAX_WAITING) return
    for (const alert of alerter.due(findings(), config, performance.now())) {
      const delivery = deliver(alert, config, url, stop.signal, waitTurn).then(failure => {
        sending.delete(delivery)
        if (failure) onFailure(failure)
      })
      sending.add(delivery)
    }
  }

  const timer = setInterval(poll, POLL_MS).unref()
  return async () => {
    clearInterval(timer)
    gapMs = Math.min(gapMs, HURRIED_GAP_MS)
    poll()
    const deadline = setTimeout(() => stop.abort(), LAST_CHANCE_MS)
    await Promise.all(sending)
    clearTimeout(deadline)
  }
}
