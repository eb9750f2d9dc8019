// One loopback server of each kind that a plugin can talk to, all keeping what they receive.
import dgram from 'node:dgram'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import tls from 'node:tls'
import { WebSocketServer } from 'ws'
import { certificate, listen, sink } from './servers.ts'

export async function network() {
  const received = []
  const keep = data => received.push(data.toString('latin1'))
  const answer = (request, response) => {
    const to = new URL(request.url, 'http://here').searchParams.get('redirect')
    if (to) response.writeHead(307, { location: to })
    response.end('ok')
  }
  const [plain, secure] = [await sink({ answer }), await sink({ tls: true, answer })]
  for (const { server } of [plain, secure]) {
    new WebSocketServer({ server, perMessageDeflate: { threshold: 0 } }).on('connection', socket => {
      socket.on('error', () => {}).on('message', data => (keep(data), socket.send('ok')))
    })
  }
  const raw = socket => socket.on('error', () => {}).on('data', keep)
  const h2 = http2.createSecureServer(certificate()).on('stream', (stream, headers) => {
    keep(JSON.stringify(headers))
    raw(stream).on('end', () => stream.destroyed || stream.closed || (stream.respond(), stream.end('ok')))
  })
  // It only ever connects to loopback, whatever name it is asked for. It waits first, since Node 24 drops a request
  // whose tunnel has answered the TLS greeting already.
  const tunnel = (socket, port) =>
    socket
      .on('error', () => {})
      .pipe(
        net
          .connect(port, '127.0.0.1')
          .unref()
          .on('error', () => {}),
      )
      .pipe(socket)
  const proxy = http
    .createServer(
      (request, response) => (
        keep(request.url + JSON.stringify(request.headers)),
        raw(request).on('end', () => response.end('ok'))
      ),
    )
    .on(
      'connect',
      (request, socket) => (
        socket.write('HTTP/1.1 200 OK\r\n\r\n'),
        setTimeout(tunnel, 100, socket, Number(request.url.split(':')[1]))
      ),
    )
  const udp = dgram.createSocket('udp4').on('message', keep).unref()
  await once(udp.bind(0, '127.0.0.1'), 'listening')

  const ports = {
    HTTP: plain.port,
    HTTPS: secure.port,
    TCP: await listen(net.createServer(raw)),
    TLS: await listen(tls.createServer(certificate(), raw)),
    H2: await listen(h2),
    PROXY: await listen(proxy),
    UDP: udp.address().port,
  }
  return {
    ports,
    env: { ...certificate().env, ...ports },
    received: () => [plain.received(), secure.received(), ...received].join(''),
  }
}
