/** Serves the page and its requests with no host. */
import { readFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type Server } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import type { Reply } from '../answers.ts'
import { CHANNEL, KEY_HEADER } from '../channel.ts'

export type Answerer = (endpoint: string, payload: unknown, key: unknown) => Reply | Promise<Reply>

interface Served {
  status: number
  type: string
  body: string | Buffer
}

const MOST_BODY_BYTES = 64 * 1024
const LOOPBACK = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
}

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Stakeout</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/page.css">
<script defer src="/page.js"></script>
<body class="so-alone"><div id="root"></div></body>
</html>
`

const plain = (status: number, body: string): Served => ({ status, type: 'text/plain', body })

/** A rebound name sends its own `Host` and a matching `Origin`, so the name itself must be loopback's. */
function isFromOwnPage({ headers, url }: IncomingMessage): boolean {
  const { host = '', origin = `http://${host}`, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': use } = headers
  const followsLink = url === '/' && use === 'document'
  return LOOPBACK.test(host) && origin === `http://${host}` && (['none', 'same-origin'].includes(site) || followsLink)
}

async function serveRequest(request: IncomingMessage, endpoint: string, answer: Answerer): Promise<Served> {
  const { headers } = request
  if (!/^application\/json\b/i.test(headers['content-type'] ?? '')) return plain(415, 'The body must be JSON.')
  if (!(Number(headers['content-length']) <= MOST_BODY_BYTES)) return plain(413, 'The body is too long.')
  const reply = await answer(endpoint, await json(request), headers[KEY_HEADER])
  return { status: 200, type: 'application/json', body: JSON.stringify(reply) }
}

export function createPanelServer(dist: string, answer: Answerer): Server {
  const files = new Map<string | undefined, Omit<Served, 'status'>>([
    ['/', { type: 'text/html', body: PAGE }],
    ['/page.js', { type: 'text/javascript', body: readFileSync(join(dist, 'panel-page.js')) }],
    ['/page.css', { type: 'text/css', body: readFileSync(join(dist, 'panel-page.css')) }],
  ])

  async function serve(request: IncomingMessage): Promise<Served> {
    const { method, url = '' } = request
    if (!isFromOwnPage(request)) return plain(403, 'Only the page on this loopback address may ask.')
    if (method === 'POST' && url.startsWith(`${CHANNEL}/`))
      return serveRequest(request, url.slice(CHANNEL.length + 1), answer)
    const file = method === 'GET' || method === 'HEAD' ? files.get(url.split('?')[0]) : undefined
    return file ? { status: 200, ...file } : plain(404, 'Not found.')
  }

  return createServer(async (request, response) => {
    const { status, type, body } = await serve(request).catch(() => plain(400, 'The body is not JSON.'))
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body)
  })
}
