/** The way to the collector, through OpenTelemetry's exporter. Nothing is registered globally, where plugins could reach it. */
import http from 'node:http'
import https from 'node:https'
import { hostname } from 'node:os'
import type { HrTime } from '@opentelemetry/api'
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-http'
import { type Resource, resourceFromAttributes } from '@opentelemetry/resources'
import type { OtlpConfig } from '../../evidence/config.ts'
import { dig } from '../../evidence/values.ts'
import manifest from '../../package.json' with { type: 'json' }
import type { LogRecord } from './records.ts'

export type CollectorConfig = OtlpConfig & { url: string }

export interface Failure {
  /** Never holds the URL, a header or the collector's own words. */
  reason: string
  /** The protocol forbids sending these records again. */
  final: boolean
}

type ExporterOptions = NonNullable<ConstructorParameters<typeof OTLPLogExporter>[0]>

const SCOPE = { name: manifest.name, version: manifest.version }
/** The exporter's own time limit only sees silence, and not an answer that trickles. */
const GRACE_MS = 1000

const hrTimeOf = (time: number): HrTime => [Math.floor(time / 1000), Math.floor(time % 1000) * 1e6]

function failureOf(error: unknown): Failure {
  const code = dig(error, 'code')
  if (typeof code === 'number') return { reason: `the collector answered ${code}`, final: true }
  const isUnreachable = typeof code === 'string' && code !== 'ABORT_ERR'
  return {
    reason: `the collector ${isUnreachable ? `could not be reached (${code})` : 'is busy or did not answer in time'}`,
    final: false,
  }
}

export class Collector {
  readonly #config: CollectorConfig
  readonly #resource: Resource
  #link: { exporter: OTLPLogExporter; cut: AbortController } | undefined

  constructor(config: CollectorConfig, run: string) {
    this.#config = config
    this.#resource = resourceFromAttributes({
      'service.name': manifest.name,
      'service.version': manifest.version,
      'service.instance.id': run,
      'host.name': hostname(),
      ...config.attributes,
    })
  }

  #connect(): { exporter: OTLPLogExporter; cut: AbortController } {
    const { headers, compression, timeoutMs } = this.#config
    const url = new URL(this.#config.url)
    if (url.pathname === '/') url.pathname = '/v1/logs'
    const cut = new AbortController()
    // An agent hands its options to each socket, so the signal ends them all.
    const options = { keepAlive: true, signal: cut.signal }
    // The exporter's own agent would follow a proxy variable, which any plugin can set.
    const agent = new (url.protocol === 'https:' ? https : http).Agent(options)
    const exporter = new OTLPLogExporter({
      url: url.href,
      headers: Object.fromEntries(
        Object.entries(headers).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
      ),
      compression: compression as ExporterOptions['compression'],
      timeoutMillis: timeoutMs,
      httpAgentOptions: () => agent,
    })
    return { exporter, cut }
  }

  /** Resolves to what went wrong, if anything did, and never rejects. */
  send(records: readonly LogRecord[]): Promise<Failure | undefined> {
    const deadline = setTimeout(() => this.close(), this.#config.timeoutMs + GRACE_MS).unref()
    const common = {
      hrTimeObserved: hrTimeOf(Date.now()),
      resource: this.#resource,
      instrumentationScope: SCOPE,
      droppedAttributesCount: 0,
    }
    return new Promise<Failure | undefined>(resolve => {
      const { exporter, cut } = (this.#link ??= this.#connect())
      cut.signal.onabort = () => resolve(failureOf(undefined))
      exporter.export(
        records.map(({ time, ...record }) => ({ ...record, ...common, hrTime: hrTimeOf(time) })),
        ({ code, error }) => resolve(code === 0 ? undefined : failureOf(error)),
      )
    })
      .catch(failureOf)
      .finally(() => clearTimeout(deadline))
  }

  /** Ends the connection and any send on it. The next send makes a new one. */
  close(): void {
    this.#link?.cut.abort()
    this.#link = undefined
  }
}
