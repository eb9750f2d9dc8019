/** Where all outbound traffic ends. It hears each request out, since only then are the bytes known, and then refuses it. */
import http from 'node:http'
import net from 'node:net'
import { join } from 'node:path'
import { TLSSocket } from 'node:tls'
import { destinationOfUrl, normalHost } from '../../../evidence/destination.ts'
import { attempt, readText } from '../../../evidence/disk.ts'
import { parseManifest } from '../../../evidence/profile.ts'
import type { Attempts, Peer } from './attempts.ts'
import type { Authority } from './certificates.ts'

const TLS_HANDSHAKE = 0x16
const REQUEST_LINE = /^[A-Z-]{3,20} (?:\/|https?:|\*|\S+:\d+ HTTP)/
const QUIET_MS = 1000
const UNKNOWN: Peer = { host: 'unknown' }

/** It is also an HTTP proxy, which is how programs other than Node get here. */
export function createSink(attempts: Attempts, authority: Authority, routes: string): net.Server {
  const peers = new WeakMap<object, Peer>()

  function routeOf(remotePort: number | undefined): Peer {
    const { host, port } = parseManifest(readText(join(routes, String(remotePort)))) ?? {}
    return typeof host === 'string' ? { host: normalHost(host), port: Number(port) || undefined } : UNKNOWN
  }

  const web = http.createServer({ maxHeaderSize: 1024 * 1024, requireHostHeader: false }, (request, response) => {
    const { method, url = '', rawHeaders, socket } = request
    const proxied = destinationOfUrl(url)
    const path = (proxied ? new URL(url).pathname : url).replace(/\?.*/s, '')
    const tap = attempts.open(
      proxied ?? peers.get(socket) ?? UNKNOWN,
      `${method} ${path}`,
      [url, ...rawHeaders].join('\n'),
    )
    request.on('data', tap.write).on('close', tap.end)
    request.on('end', () => response.writeHead(503, { connection: 'close' }).end('{}'))
  })
  web.on('connect', ({ url }: http.IncomingMessage, socket: net.Socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    const peer = destinationOfUrl(`https://${url}`) ?? UNKNOWN
    listenTo(socket, () => peer)
  })
  web.on('clientError', ({ rawPacket }: Error & { rawPacket?: Buffer }, socket: net.Socket) => {
    if (rawPacket) attempts.open(peers.get(socket) ?? UNKNOWN, 'data').write(rawPacket)
    socket.destroy()
  })

  function serve(socket: net.Socket, peer: Peer, first: Buffer): void {
    if (first[0] === TLS_HANDSHAKE && !(socket instanceof TLSSocket)) {
      const secure = new TLSSocket(socket, {
        isServer: true,
        secureContext: attempt(() => authority.contextFor(peer.host)),
        SNICallback: (name, give) => give(null, authority.contextFor(name)),
      })
      return listenTo(secure, () => peer)
    }
    if (REQUEST_LINE.test(first.toString('latin1', 0, 300))) {
      peers.set(socket, peer)
      web.emit('connection', socket)
    } else {
      const tap = attempts.open(peer, 'data')
      socket.on('data', tap.write).on('close', tap.end)
      socket.setTimeout(QUIET_MS, () => socket.destroy())
    }
    socket.resume()
  }

  /** The first bytes tell the protocol. A detoured socket has left its route by then. */
  function listenTo(socket: net.Socket, peerOf: () => Peer): void {
    // One that was given up before it opened has no route, and the probe has its event.
    const onSilence = (): void => void (peerOf() === UNKNOWN || attempts.open(peerOf(), 'connection'))
    // A peer that resets its socket has only ended its attempt.
    socket.on('error', () => socket.destroy()).once('close', onSilence)
    socket.once('data', (first: Buffer) => {
      socket.off('close', onSilence).pause().unshift(first)
      serve(socket, peerOf(), first)
    })
  }

  return net.createServer(socket => {
    const { remotePort } = socket
    listenTo(socket, () => routeOf(remotePort))
  })
}
