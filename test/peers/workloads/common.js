import { createHash } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'

export const LARGE = Buffer.from(Array.from({ length: 300_000 }, (_, at) => (at * at) % 251))

export const digest = data => createHash('sha256').update(data).digest('hex').slice(0, 16)

export const failureOf = work =>
  Promise.resolve()
    .then(work)
    .then(
      () => 'no failure',
      error => error.cause?.code ?? error.code ?? error.name,
    )

async function answer(request, response) {
  const body = await buffer(request).catch(() => '')
  if (request.url === '/moved') response.writeHead(307, { location: '/' }).end()
  else if (request.url === '/packed') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(LARGE))
  else if (request.url === '/missing') response.writeHead(404).end()
  else if (request.url === '/cut') request.socket.destroy()
  else if (request.url !== '/silent') response.end(`${request.method} ${body.length} ${digest(body)}`)
}

/** A loopback server that answers with the length and digest of what it got. */
export async function serve(server = http.createServer()) {
  await once(server.on('request', answer).listen(0, '127.0.0.1'), 'listening')
  return { server, url: `http://127.0.0.1:${server.address().port}` }
}
