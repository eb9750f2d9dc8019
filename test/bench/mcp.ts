// What the recorder adds to a round trip, how its memory grows, and how a replay scales with its cassette.
import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { call, cassetteText, madeUpToken, User, Wire } from '../replay/support.ts'
import { madeUpKey, NODE } from '../support/scratch.ts'
import { inTurns, median, printTable, ratio } from './measure.ts'

const ROUNDS = 15
const CALLS = 500
const SIZES = [100, 10_000, 100_000]
const PIPE = `const server = require('node:child_process').spawn(process.argv[1], process.argv.slice(2))
process.stdin.pipe(server.stdin), server.stdout.pipe(process.stdout)`

const PARSE = `for (const line of fs.readFileSync(process.argv[1], 'utf8').trim().split('\\n')) JSON.parse(line)`

const argumentsOf = at => ({ query: `the status of order ${at}`, limit: 20, fields: ['id', 'state'] })
const residentMb = ({ child }) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024
const micro = ms => `${(ms * 1000).toFixed(0)} µs`

async function timed(work) {
  const began = performance.now()
  await work()
  return performance.now() - began
}

async function roundTrips(wire, count, argsOf) {
  const times = []
  for (let at = 0; at < count; at++) times.push(await timed(() => wire.call('echo', argsOf(at))))
  wire.lines.length = 0
  return { ms: median(times) }
}

async function benchRecording(user) {
  const server = user.server({ marks: undefined })
  const recorder = name => user.command('record', name, '--', ...server)
  const token = madeUpToken()
  const setups = {
    direct: [server, argumentsOf],
    'a bare Node pipe': [[NODE, '-e', PIPE, ...server], argumentsOf],
    record: [recorder('plain'), argumentsOf],
    'record, a token in each call': [recorder('token'), at => ({ ...argumentsOf(at), token })],
  }
  for (const setup of Object.values(setups)) await roundTrips((setup[0] = new Wire(user, setup[0])), 2000, setup[1])
  const samples = await inTurns(setups, ROUNDS, ([wire, argsOf]) => roundTrips(wire, CALLS, argsOf))
  printTable(
    'A round trip over stdio',
    ['Set-up', 'Median', 'Added', 'Ratio'],
    Object.entries(samples).map(([name, each]) => [
      name,
      micro(median(each.map(({ ms }) => ms))),
      micro(median(each.map(({ ms }, at) => ms - samples.direct[at].ms))),
      ratio(each, samples.direct, 'ms'),
    ]),
  )
  await Promise.all(Object.values(setups).map(([wire]) => wire.close()))

  const loads = {
    'No secrets': argumentsOf,
    'A new secret in every tenth call': at => ({ ...argumentsOf(at), ...(at % 10 === 0 && { apiKey: madeUpKey() }) }),
  }
  const rows = []
  for (const [name, argsOf] of Object.entries(loads)) {
    const wire = new Wire(user, recorder(name))
    const sizes = []
    for (const calls of [1000, 99_000, 100_000, 100_000]) {
      await roundTrips(wire, calls, argsOf)
      sizes.push(`${residentMb(wire).toFixed(0)} MB`)
    }
    rows.push([name, ...sizes])
    await wire.close()
  }
  printTable("The recorder's resident memory", ['Calls', '1,000', '100,000', '200,000', '300,000'], rows)

  const large = { direct: server, record: recorder('large'), replay: user.command('replay', 'large') }
  const times = []
  for (const [name, command] of Object.entries(large)) {
    const each = await new Wire(user, command).hello()
    const answered = await timed(() => each.call('big', { size: 20e6 }))
    times.push([name, `${answered.toFixed(0)} ms`, `${(answered + (await timed(() => each.close()))).toFixed(0)} ms`])
  }
  printTable('A 20 MB answer', ['Set-up', 'Answered', 'Ended'], times)
}

async function benchReplay(user) {
  const setups = Object.fromEntries(SIZES.map(size => [size, `${user.work}/${size}.jsonl`]))
  for (const size of SIZES) {
    const entries = Array.from({ length: size }, (_, at) =>
      call('echo', argumentsOf(at), `Order ${at} is on its way. `.repeat(4)),
    )
    user.write({ [setups[size]]: cassetteText(entries.flat()) })
  }
  const samples = await inTurns(setups, 5, async (path, size) => {
    const parse = await timed(() => user.exec(NODE, ['-e', PARSE, path]))
    const wire = user.wire(['replay', path, '--allow-repeats', '--on-miss', 'warn'])
    const start = await timed(() => wire.request('ping'))
    const { ms: hit } = await roundTrips(wire, 2000, at => argumentsOf((at * 7919) % Number(size)))
    const firstMiss = await timed(() => wire.call('echo', argumentsOf(-1)))
    const { ms: miss } = await roundTrips(wire, 100, at => argumentsOf(-at - 1))
    await wire.close()
    return { start, overParse: start / parse, hit, firstMiss, miss }
  })
  const of = (each, key) => median(each.map(sample => sample[key]))
  printTable(
    'Replay',
    ['Calls', 'File', 'Start', 'Against parsing alone', 'A hit', 'Against 100 calls', 'First miss', 'Later misses'],
    Object.entries(samples).map(([size, each]) => [
      size,
      `${(statSync(setups[size]).size / 1e6).toFixed(1)} MB`,
      `${of(each, 'start').toFixed(0)} ms`,
      `${of(each, 'overParse').toFixed(2)}x`,
      micro(of(each, 'hit')),
      ratio(each, samples[SIZES[0]], 'hit'),
      `${of(each, 'firstMiss').toFixed(0)} ms`,
      micro(of(each, 'miss')),
    ]),
  )
}

export async function benchMcp() {
  await benchRecording(new User())
  await benchReplay(new User())
}
