import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { DOMAINS, scratchDir } from './scratch.ts'

/** Listens on loopback without keeping the process alive, and gives the port. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  server.on('connection', socket => socket.on('error', () => {}).unref())
  return server.address().port
}

let made

/** A self-signed certificate for the test domains. `env` makes a child trust it. */
export function certificate() {
  if (made) return made
  const [keyPath, certPath] = ['key.pem', 'cert.pem'].map(name => join(scratchDir(), name))
  const names = ['IP:127.0.0.1', 'DNS:localhost', ...DOMAINS.map(domain => `DNS:*.${domain}`)].join(',')
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test'.split(' ')
  execFileSync('openssl', [...request, '-addext', `subjectAltName=${names}`, '-keyout', keyPath, '-out', certPath], {
    stdio: 'pipe',
  })
  return (made = { key: readFileSync(keyPath), cert: readFileSync(certPath), env: { NODE_EXTRA_CA_CERTS: certPath } })
}

/** An HTTP server that keeps all that reaches it, finished or not. */
export async function sink({ tls = false, answer = (_request, response) => response.end('ok') } = {}) {
  const requests = []
  const server = (tls ? https.createServer(certificate()) : http.createServer()).on('request', (request, response) => {
    const seen = { url: request.url, headers: request.headers, body: '' }
    requests.push(seen)
    request.setEncoding('latin1').on('data', text => (seen.body += text))
    request.on('error', () => {}).on('end', () => answer(request, response, seen))
  })
  const port = await listen(server)
  return {
    server,
    port,
    requests,
    url: (host = '127.0.0.1') => `http${tls ? 's' : ''}://${host}:${port}`,
    received: () => JSON.stringify(requests),
  }
}

/**
 * The only scripted part of a test. A step is a tool call `{ name, args }`, a list of calls to make at once, a final
 * text, or a function that gives one of these from the messages so far.
 */
export async function scriptedModel(steps, { tls = false } = {}) {
  const requests = []
  const server = (tls ? https.createServer(certificate()) : http.createServer()).on(
    'request',
    async (request, response) => {
      const at = performance.now()
      const { tools, messages } = await json(request).catch(() => ({ messages: [] }))
      const turn = messages.filter(({ role }) => role === 'assistant').length
      // A request with no tools asks for the session's title, or is a plugin's own.
      if (tools) requests.push({ at, tools, messages, headers: request.headers })
      const planned = tools ? (steps[turn] ?? 'Done.') : 'A title'
      const step = typeof planned === 'function' ? await planned(messages) : planned
      const calls = (typeof step === 'string' ? [] : [step].flat()).map(({ name, args = {} }, index) => ({
        index,
        id: `call-${turn}${index ? `-${index}` : ''}`,
        function: { name, arguments: JSON.stringify(args) },
      }))
      const choice = calls.length
        ? { delta: { tool_calls: calls }, finish_reason: 'tool_calls' }
        : { delta: { content: step }, finish_reason: 'stop' }
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`)
    },
  )
  const port = await listen(server)
  return {
    requests,
    url: (host = '127.0.0.1') => `http${tls ? 's' : ''}://${host}:${port}`,
    /** What each tool call returned to the model, in order. */
    results: () =>
      (requests.at(-1)?.messages ?? []).filter(({ role }) => role === 'tool').map(({ content }) => content),
  }
}
