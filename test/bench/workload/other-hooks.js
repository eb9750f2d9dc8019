// A call of each other family that the probe hooks. `peers` are the ports of the benchmark's servers.
import { execFileSync } from 'node:child_process'
import dgram from 'node:dgram'
import { lookup } from 'node:dns/promises'
import { EventEmitter, once } from 'node:events'
import { createReadStream, readdirSync, writeFileSync } from 'node:fs'
import http2 from 'node:http2'
import net from 'node:net'
import { promisify } from 'node:util'
import { Script } from 'node:vm'
import { Worker } from 'node:worker_threads'
import { gzipSync } from 'node:zlib'

const { BENCH_FILES: files, BENCH_PEERS: ports = '{}' } = process.env
const peers = JSON.parse(ports)
const textOf = bytes => Array.from({ length: bytes / 8 }, (_, at) => `w${(at * 7919) % 1e6} `.padStart(8)).join('')
const [small, large] = [textOf(128), textOf(1024 * 1024)]

/** Opens something, makes the calls with it, and closes it. */
const using = (open, call, close) => async calls => {
  const opened = await open()
  for (let at = 0; at < calls; at++) await call(opened)
  await close?.(opened)
}
const each = call => using(() => undefined, call)

const connect = () => net.connect(peers.tcp, '127.0.0.1').resume()
const hangUp = socket => once(socket.end(), 'close')
const overTcp = data => using(connect, socket => promisify(socket.write).call(socket, data), hangUp)

async function openWebSocket() {
  const socket = new WebSocket(`ws://127.0.0.1:${peers.ws}`)
  await once(socket, 'open')
  return socket
}
const overWebSocket = data =>
  using(
    openWebSocket,
    socket => (socket.send(data), once(socket, 'message')),
    socket => socket.close(),
  )

const emitter = new EventEmitter()
const listener = () => {}

export const otherHooks = {
  write: each(() => writeFileSync(`${files}/../written-${process.pid}`, small)),
  list: each(() => readdirSync(`${files}/..`)),
  stream: each(() => once(createReadStream(`${files}/hot-0`).resume(), 'close')),
  connect: each(() => hangUp(connect())),
  tcpSmall: overTcp(small),
  tcpLarge: overTcp(large),
  wsSmall: overWebSocket(small),
  wsLarge: overWebSocket(large),
  http2: using(
    () => http2.connect(`http://127.0.0.1:${peers.http2}`),
    session => once(session.request({ ':method': 'POST' }).end(small).resume(), 'close'),
    session => session.close(),
  ),
  udp: using(
    () => dgram.createSocket('udp4'),
    socket => promisify(socket.send).call(socket, small, peers.udp, '127.0.0.1'),
    socket => socket.close(),
  ),
  dns: each(() => lookup('localhost')),
  gzipSmall: each(() => gzipSync(small)),
  gzipLarge: each(() => gzipSync(large)),
  script: each(() => new Script('1 + 1').runInThisContext()),
  listener: each(() => emitter.on('tick', listener).off('tick', listener).emit('tick')),
  worker: each(() => once(new Worker('', { eval: true, execArgv: [] }), 'exit')),
  node: each(() => execFileSync(process.execPath, ['-e', ''])),
}
