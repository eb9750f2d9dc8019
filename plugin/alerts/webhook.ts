import http from 'node:http'
import https from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import type { AlertConfig } from '../../evidence/config.ts'
import { dig } from '../../evidence/values.ts'
import { type Alert, refusalCode, type Request, requestFor } from './formats.ts'

const MAX_REPLY = 4096
const FIRST_PAUSE_MS = 500
const MAX_PAUSE_MS = 30_000

interface Reply {
  status: number
  body: string
  retryAfterMs: number
}

/** Not `fetch`: plugins wrap that, which would show them the URL and make the request look like theirs. */
function post({ url, body }: Request, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json; charset=utf-8' }
    const request = (url.protocol === 'https:' ? https : http).request(
      url,
      { method: 'POST', headers, signal, agent: false },
      response => {
        let text = ''
        const done = (): void =>
          resolve({
            status: response.statusCode ?? 0,
            body: text,
            retryAfterMs: Number(response.headers['retry-after']) * 1000 || 0,
          })
        response.setEncoding('utf8').on('error', reject).on('end', done)
        response.on('data', (chunk: string) => {
          if ((text += chunk).length <= MAX_REPLY) return
          done()
          response.destroy()
        })
      },
    )
    request.on('error', reject).end(JSON.stringify(body))
  })
}

/** Resolves to why the alert was not delivered, if it was not. The reason never holds the URL, which is a secret. */
export async function deliver(
  alert: Alert,
  config: AlertConfig,
  url: string,
  stop: AbortSignal,
): Promise<string | undefined> {
  for (let retry = 0; ; retry++) {
    let failure: string
    let pause = FIRST_PAUSE_MS * 2 ** retry
    try {
      const reply = await post(
        requestFor(alert, config, url, Date.now()),
        AbortSignal.any([stop, AbortSignal.timeout(config.timeoutMs)]),
      )
      failure = `the webhook answered ${reply.status}`
      if (reply.status >= 200 && reply.status < 300) {
        const code = refusalCode(config.format, reply.body)
        return code === 0 ? undefined : `the webhook refused it with code ${code}`
      }
      if (reply.status !== 429 && reply.status < 500) return failure
      pause = Math.min(Math.max(pause, reply.retryAfterMs), MAX_PAUSE_MS)
    } catch (error) {
      const code = String(dig(error, 'code'))
      failure =
        code === 'ABORT_ERR' ? 'the webhook did not answer in time' : `the webhook could not be reached (${code})`
    }
    if (retry >= config.retries || !(await sleep(pause, true, { signal: stop }).catch(() => false))) return failure
  }
}
