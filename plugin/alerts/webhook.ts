import http, { type IncomingHttpHeaders } from 'node:http'
import https from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import { urlToHttpOptions } from 'node:url'
import type { AlertConfig } from '../../evidence/config.ts'
import { attempt } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { type Alert, type Request, requestFor } from './formats.ts'
import { type Service, SERVICES } from './services.ts'

const MAX_REPLY = 4096
const FIRST_PAUSE_MS = 500
const MAX_PAUSE_MS = 30_000

interface Reply {
  status: number
  headers: IncomingHttpHeaders
  body: string
}

interface Failure {
  reason: string
  /** How long the service asks us to wait. Absent where trying again is of no use. */
  retryInMs?: number
}

/** Neither `fetch` nor `request`: plugins wrap those, which would show them the URL and make the request look like theirs. */
function post({ url, body }: Request, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json; charset=utf-8' }
    const agent = new (url.protocol === 'https:' ? https : http).Agent()
    const options = { ...urlToHttpOptions(url), method: 'POST', headers, signal, agent }
    const request = new http.ClientRequest(options, response => {
      let text = ''
      const done = (): void => resolve({ status: response.statusCode ?? 0, headers: response.headers, body: text })
      response.setEncoding('utf8').on('error', reject).on('end', done)
      response.on('data', (chunk: string) => {
        if ((text += chunk).length <= MAX_REPLY) return
        done()
        response.destroy()
      })
    })
    request.on('error', reject).end(JSON.stringify(body))
  })
}

/** `Retry-After` holds seconds or a date, and Feishu has a header of its own. */
function waitAskedIn(headers: IncomingHttpHeaders): number {
  const asked = String(headers['retry-after'] ?? headers['x-ogw-ratelimit-reset'])
  return (/^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0
}

function failureIn({ status, headers, body }: Reply, { codeKey, passing, hints }: Service): Failure | undefined {
  const json: unknown = attempt(() => JSON.parse(body))
  const code = (codeKey && Number(dig(json, codeKey))) || 0
  if (code === 0 && status >= 200 && status < 300) return undefined
  const hint = hints?.[code] ? `: ${hints[code]}` : ''
  return {
    reason: code === 0 ? `the webhook answered ${status}` : `the webhook refused it with code ${code}${hint}`,
    retryInMs: status === 429 || status >= 500 || passing?.includes(code) ? waitAskedIn(headers) : undefined,
  }
}

function failureOf(error: unknown): Failure {
  const code = String(dig(error, 'code'))
  const reason = code === 'ABORT_ERR' ? 'did not answer in time' : `could not be reached (${code})`
  return { reason: `the webhook ${reason}`, retryInMs: 0 }
}

/**
 * Resolves to why the alert was not delivered, if it was not. The reason never holds the URL, which is a secret.
 * `waitTurn` is awaited before each attempt.
 */
export async function deliver(
  alert: Alert,
  config: AlertConfig,
  url: string,
  stop: AbortSignal,
  waitTurn?: () => Promise<unknown>,
): Promise<string | undefined> {
  for (let retry = 0; ; retry++) {
    await waitTurn?.()
    const signal = AbortSignal.any([stop, AbortSignal.timeout(config.timeoutMs)])
    const failure = await post(requestFor(alert, config, url, Date.now()), signal).then(
      reply => failureIn(reply, SERVICES[config.format]),
      failureOf,
    )
    if (failure?.retryInMs === undefined || retry >= config.retries) return failure?.reason
    const pause = Math.min(Math.max(FIRST_PAUSE_MS * 2 ** retry, failure.retryInMs), MAX_PAUSE_MS)
    if (!(await sleep(pause, true, { signal: stop }).catch(() => false))) return failure.reason
  }
}
