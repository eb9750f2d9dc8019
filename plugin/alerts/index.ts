import type { AlertConfig } from '../../evidence/config.ts'
import type { Facade } from '../../evidence/facade.ts'
import { findingsOfRun } from '../../evidence/journal/reader.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../../evidence/journal/segments.ts'
import { attempt, stampOf } from '../../evidence/disk.ts'
import { Alerter } from './alerter.ts'
import { deliver } from './webhook.ts'

const POLL_MS = 500
/** DSH allows five seconds for all of its shutdown. */
const LAST_CHANCE_MS = 3000

const alerter = new Alerter()

/**
 * Sends the run's findings to the webhook, and returns the function that stops. It polls rather than subscribes: so it
 * also sees what plugins' children find, and never runs in the async scope of the plugin that it reports.
 */
export function startAlerts(
  probe: Facade,
  config: AlertConfig,
  url: string,
  onFailure: (reason: string) => void,
): () => Promise<void> {
  const stop = new AbortController()
  const sending = new Set<Promise<void>>()
  let seen = ''
  let findings: Finding[] = []

  function poll(): void {
    const newest = attempt(() => segmentsOf(journalDir(probe.state), 'findings').at(-1))
    const stamp = `${stampOf(newest ?? '')} ${probe.findings().reduce((sum, { count }) => sum + count, 0)}`
    if (stamp !== seen) findings = findingsOfRun(probe)
    seen = stamp
    for (const alert of alerter.due(findings, config, performance.now())) {
      const delivery = deliver(alert, config, url, stop.signal).then(failure => {
        sending.delete(delivery)
        if (failure) onFailure(failure)
      })
      sending.add(delivery)
    }
  }

  const timer = setInterval(poll, POLL_MS).unref()
  return async () => {
    clearInterval(timer)
    poll()
    const deadline = setTimeout(() => stop.abort(), LAST_CHANCE_MS)
    await Promise.all(sending)
    clearTimeout(deadline)
  }
}
