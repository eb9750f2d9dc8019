// An SDK server on loopback, over Streamable HTTP.
import { randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { createServer as referenceServer } from '@modelcontextprotocol/server-everything/dist/server/index.js'
import { listen } from '../support/servers.ts'

/** By default it is the reference server, of which tests call only the tools that touch nothing. */
export async function httpServer({ make = referenceServer, json = false, stateless = false, eventStore } = {}) {
  const transports = new Map()
  const requests = []
  const cleanups = []
  const server = createServer(async (request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers })
    let transport = transports.get(request.headers['mcp-session-id'])
    if (!transport) {
      const made = make()
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: stateless ? undefined : randomUUID,
        enableJsonResponse: json,
        eventStore,
        retryInterval: 10,
        onsessioninitialized: id => void transports.set(id, transport),
      })
      cleanups.push(() => (made.cleanup?.(transport.sessionId), transport.close()))
      await made.server.connect(transport)
    }
    await transport.handleRequest(request, response)
  })
  const port = await listen(server)
  async function close() {
    await Promise.all(cleanups.map(cleanup => cleanup()))
    server.close().closeAllConnections()
  }
  return { url: `http://127.0.0.1:${port}/mcp`, requests, close }
}
