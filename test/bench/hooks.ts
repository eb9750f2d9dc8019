// The cost of the hook families that `calls.ts` leaves out, on small and large data.
import dgram from 'node:dgram'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import { WebSocketServer } from 'ws'
import { listen } from '../support/servers.ts'
import { prepare } from './calls.ts'
import { inTurns, median, printTable, ratio } from './measure.ts'

const ROUNDS = 7
// Label, work, calls in a round, and what is measured: a child's CPU time is not its parent's.
const ROWS = [
  ['`writeFileSync`, 128 B', 'write', 500],
  ['`readdirSync`', 'list', 2000],
  ['`createReadStream`, 1 KB', 'stream', 300],
  ['A new TCP connection', 'connect', 200],
  ['A TCP write, 128 B', 'tcpSmall', 5000],
  ['A TCP write, 1 MiB', 'tcpLarge', 40],
  ['A WebSocket message, 128 B', 'wsSmall', 1000],
  ['A WebSocket message, 1 MiB', 'wsLarge', 10],
  ['An HTTP/2 request, 128 B', 'http2', 500],
  ['A datagram, 128 B', 'udp', 2000],
  ['`dns.lookup`', 'dns', 500],
  ['`gzipSync`, 128 B', 'gzipSmall', 1000],
  ['`gzipSync`, 1 MiB', 'gzipLarge', 2],
  ['`new vm.Script`, run once', 'script', 2000],
  ['Adding and removing a listener', 'listener', 10_000],
  ['Starting a worker', 'worker', 3],
  ['Starting Node (wall time)', 'node', 3, 'wall'],
]

async function startPeers() {
  const web = http.createServer()
  new WebSocketServer({ server: web }).on('connection', socket => socket.on('message', () => socket.send('ok')))
  const udp = dgram.createSocket('udp4').bind(0, '127.0.0.1').unref()
  await once(udp, 'listening')
  return {
    tcp: await listen(net.createServer(socket => socket.on('error', () => {}).resume())),
    ws: await listen(web),
    http2: await listen(http2.createServer((request, response) => request.resume().on('end', () => response.end()))),
    udp: udp.address().port,
  }
}

export async function benchHooks(only) {
  const { start } = await prepare({ BENCH_PEERS: JSON.stringify(await startPeers()) })
  const live = {}
  for (const name of ['bare', 'ours', 'bareProgram', 'program']) live[name] = await start(name)
  const table = []
  for (const [label, work, calls, key = 'cpu'] of ROWS.filter(([, each]) => !only || only.includes(each))) {
    for (const each of Object.values(live)) await each.ask(work, 3 * calls)
    const { bare, ours, bareProgram, program } = await inTurns(live, ROUNDS, each => each.ask(work, calls))
    const perCall = median(bare.map(sample => sample[key])) / calls
    table.push([label, `${perCall.toFixed(1)} µs`, ratio(ours, bare, key), ratio(program, bareProgram, key)])
  }
  for (const each of Object.values(live)) await each.stop()
  printTable('The other hooks: CPU time over bare Node', ['Work', 'Bare', 'In DSH', 'With `--plugin`'], table)
}
