import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { ERROR_CODES, failure, MAX_FRAME_BYTES, type Message } from '../rpc.ts'

export type Handler = (request: IncomingMessage, body: Buffer, response: ServerResponse) => void | Promise<void>

export interface Listener {
  url: string
  close(): Promise<void>
}

const LOOPBACK = /^(?:https?:\/\/)?(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i
const ENDPOINT = /^\/mcp\/?(?:\?|$)/

export function refuse(response: ServerResponse, status: number, reason: string | Message): void {
  if (response.headersSent) return void response.destroy()
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify(typeof reason === 'string' ? failure(null, ERROR_CODES.internal, reason) : reason))
}

async function admit(request: IncomingMessage, response: ServerResponse, handle: Handler): Promise<void> {
  const { host = '', origin = host, 'content-length': length } = request.headers
  // Any web page can post to loopback, and DNS rebinding lets it read the answer too.
  if (!LOOPBACK.test(host) || !LOOPBACK.test(origin)) return refuse(response, 403, 'Only loopback callers are served.')
  if (!ENDPOINT.test(request.url ?? '')) return refuse(response, 404, 'The endpoint is /mcp.')
  const tooLarge = (): void => refuse(response.setHeader('connection', 'close'), 413, 'A frame holds at most 128 MiB.')
  if (Number(length) > MAX_FRAME_BYTES) return tooLarge()
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_FRAME_BYTES) return tooLarge()
    chunks.push(chunk)
  }
  await handle(request, Buffer.concat(chunks), response)
}

/** Serves `/mcp` on 127.0.0.1 alone. Port 0 takes a free one. @throws UserError if the port is taken. */
export async function listenOnLoopback(port: number, handle: Handler): Promise<Listener> {
  const server = createServer((request, response) => {
    admit(request, response, handle).catch(() => refuse(response, 500, 'The request could not be served.'))
  })
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new UserError(`cannot listen on port ${port}: ${String(dig(error, 'code'))}`)
  })
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    async close() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}
