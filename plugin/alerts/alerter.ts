import { LRUCache } from 'lru-cache'
import type { AlertConfig } from '../../evidence/config.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import type { Alert } from './formats.ts'
import { SERVICES } from './services.ts'

const MINUTE_MS = 60_000

/** What has been alerted. It outlives a reload of the plugin, which would otherwise send everything again. */
export class Alerter {
  readonly #seen = new LRUCache<string, { count: number; alertedAt: number }>({ max: 10_000 })
  #sentAt: number[] = []
  #suppressed = 0

  /** The alerts that are due, given all of the run's findings. Blocks go first, so that warnings cannot use up the limit. */
  due(findings: readonly Finding[], config: AlertConfig, now: number): Alert[] {
    const { rules, dedupeWindowMs, format } = config
    const maxPerMinute = Math.min(config.maxPerMinute, SERVICES[format].perMinute)
    const alerts: Alert[] = []
    const isBlock = ({ decision }: Finding): number => Number(decision === 'block')
    this.#sentAt = this.#sentAt.filter(time => now - time < MINUTE_MS)
    for (const finding of findings.toSorted((a, b) => isBlock(b) - isBlock(a))) {
      const seen = this.#seen.get(finding.id)
      if (rules?.some(rule => rule === finding.rule) === false || (seen && finding.count <= seen.count)) continue
      if (seen && now - seen.alertedAt < dedupeWindowMs) {
        seen.count = finding.count
        continue
      }
      const hasRoom = this.#sentAt.length < maxPerMinute
      // A block waits for room. A warning is only counted.
      if (hasRoom || !isBlock(finding)) this.#seen.set(finding.id, { count: finding.count, alertedAt: now })
      if (hasRoom) {
        this.#sentAt.push(now)
        alerts.push({ finding, suppressed: this.#suppressed })
        this.#suppressed = 0
      } else if (!isBlock(finding)) this.#suppressed++
    }
    return alerts
  }
}
