// The cost of calls that a plugin makes, in live processes: inside real DSH, and in a plain program with --plugin.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import http from 'node:http'
import { join } from 'node:path'
import { Dsh } from '../support/dsh.ts'
import { HOST_MODULES, madeUp, NODE, STRANGER } from '../support/scratch.ts'
import { listen } from '../support/servers.ts'
import { withAllFeatures } from './all-features.ts'
import { added, inTurns, median, printTable, ratio } from './measure.ts'

export const OTEL = join(import.meta.dirname, '..', 'peers', 'otel.cjs')
export const DSH_BIN = join(HOST_MODULES, '@deepseek-ai', 'dsh', 'lib', 'bin.js')

const GENERATIONS = 5
const ROUNDS = 5
const FLOOD = 1_000_000
// Label, work, calls in a round, calls to warm up. New paths stay within the flood budget, so each gets its event.
const ROWS = [
  ['`statSync`, repeated paths', 'stat', 20_000, 20_000],
  ['`readFileSync` of 1 KB, repeated paths', 'read', 10_000, 20_000],
  ['`promises.readFile` of 1 KB', 'readAsync', 200, 1000],
  ['`readFileSync` of 1 KB, new paths', 'readNew', 1400, 2000],
  ['keep-alive `http.request`, 1 KB', 'http', 2000, 6000],
  ['keep-alive `fetch`, 1 KB', 'fetch', 1000, 5000],
  ['`spawnSync`', 'spawn', 10, 20],
]

export async function prepare(variables = {}) {
  const port = await listen(
    http.createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
      request.resume().on('end', () => response.end('ok')),
    ),
  )
  const silentModel = await listen(http.createServer(() => {}))
  const secrets = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`SERVICE_${at}_TOKEN`, madeUp()]))
  const dsh = new Dsh({
    ...secrets,
    ...variables,
    BENCH_URL: `http://127.0.0.1:${port}/`,
    BENCH_PUBLIC_URL: `http://${STRANGER}:${port}/`,
    DEEPSEEK_BASE_URL: `http://127.0.0.1:${silentModel}`,
  })
  dsh.env.BENCH_FILES = join(dsh.work, 'files')
  const names = [
    ...Array.from({ length: 8 }, (_, at) => `hot-${at}`),
    ...Array.from({ length: 9400 }, (_, at) => `new-${at}`),
  ]
  const workload = join(import.meta.dirname, 'workload')
  dsh.write({
    ...Object.fromEntries(names.map(name => [`work/files/${name}`, 'x'.repeat(1024)])),
    'home/.aws/credentials': `[default]\naws_secret_access_key = ${madeUp()}\n`,
    'work/main.mjs': `import { measure } from ${JSON.stringify(join(workload, 'index.js'))}\nprocess.on('message', job => measure(job)).send('ready')`,
  })
  await dsh.add(workload)
  const guarded = await withAllFeatures(`http://127.0.0.1:${port}/`, workload)

  const preload = `--import=${join(dsh.cli, '..', 'preload.cjs')}`
  const inDsh = [DSH_BIN, '--profile', 'headless', 'Wait.']
  const setups = {
    bare: [inDsh],
    ours: [[`--import=${guarded.preload}`, ...inDsh], { DSH_HOME: guarded.dsh.dshHome }],
    otel: [['--require', OTEL, ...inDsh]],
    bareProgram: [['main.mjs']],
    program: [[preload, 'main.mjs'], { STAKEOUT_PLUGINS: workload }],
  }
  async function start(name) {
    const [args, env] = setups[name]
    const child = spawn(NODE, ['--expose-gc', ...args], {
      cwd: dsh.work,
      env: { ...dsh.env, ...env },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    })
    let errors = ''
    child.stderr.on('data', text => (errors += text))
    child.on('exit', code => assert.ok(child.killed, `${name} ended with ${code}: ${errors}`))
    process.on('exit', () => child.kill('SIGKILL'))
    await once(child, 'message')
    // DSH goes on booting after the row has started, and then the plugin is scanned.
    await new Promise(done => setTimeout(done, args.includes(DSH_BIN) ? 2500 : 0))
    return {
      ask: async (work, calls, weigh = false) => (
        child.send({ work, calls, weigh }),
        (await once(child, 'message'))[0]
      ),
      child,
      stop: () => (child.kill('SIGKILL'), once(child, 'exit')),
    }
  }
  return { homes: [dsh, guarded.dsh], start, names: Object.keys(setups) }
}

const columns = (samples, compare) => [
  compare(samples.ours, samples.bare),
  compare(samples.program, samples.bareProgram),
  compare(samples.otel, samples.bare),
]
const HEAD = ['Bare', 'stakeout in DSH', 'stakeout with `--plugin`', 'OpenTelemetry in DSH']

/** Collections fall unevenly on rounds, and each process is compiled a little differently: so totals, over several processes. */
export async function benchCalls(only) {
  const { homes, start, names } = await prepare()
  const rows = ROWS.filter(([, work]) => !only || only.includes(work))
  const totals = rows.map(() => Object.fromEntries(names.map(name => [name, []])))
  for (let generation = 0; generation < GENERATIONS; generation++) {
    const live = {}
    for (const name of names) live[name] = await start(name)
    // Changes have a budget of their own, and warm up the code that records a new path.
    for (const each of Object.values(live)) await each.ask('removeNew', 9000)
    for (const [row, [, work, calls, warm]] of rows.entries()) {
      for (const each of Object.values(live)) await each.ask(work, warm)
      const samples = await inTurns(live, ROUNDS, each => each.ask(work, calls))
      assert.ok(samples.otel.at(-1).spans > 0, 'OpenTelemetry recorded nothing')
      for (const name of names)
        totals[row][name].push({ cpu: samples[name].reduce((sum, { cpu }) => sum + cpu, 0) / ROUNDS / calls })
    }
    for (const each of Object.values(live)) await each.stop()
  }
  for (const home of homes) {
    assert.doesNotMatch(home.stored(), /"type":"shed"/, 'Events were shed, so these figures would flatter')
    assert.match(home.stored(), /"plugin":"workload"/)
  }
  printTable(
    'CPU time of a call from a plugin, over bare Node, with the journal on',
    ['Work', ...HEAD],
    rows.map(([label], row) => [
      label,
      `${median(totals[row].bare.map(({ cpu }) => cpu)).toFixed(1)} µs`,
      ...columns(totals[row], (ours, bare) => ratio(ours, bare, 'cpu')),
    ]),
  )
}

export async function benchFloods() {
  const { homes, start, names } = await prepare()
  const byName = Object.fromEntries(names.map(name => [name, name]))
  const fresh = (work, calls, then) => async name => {
    const each = await start(name)
    const sample = await each.ask(work, calls, true)
    if (then) await each.ask(then)
    await each.stop()
    return sample
  }
  const FLOODS = 5
  const flood = await inTurns(byName, FLOODS, fresh('flood', FLOOD, 'redLine'))
  let fired = 0
  for (const home of homes) fired += (await home.findings('--rule', 'credentials+network'))[0]?.count ?? 0
  const upload = await inTurns(byName, 3, fresh('upload', 1024))
  const seconds = samples => `${(median(samples.map(({ cpu }) => cpu)) / 1e6).toFixed(2)} s`
  printTable(
    'Floods and uploads, each in a fresh process',
    ['Work', ...HEAD],
    [
      [
        'A million `statSync` calls on distinct paths: CPU',
        seconds(flood.bare),
        ...columns(flood, (ours, bare) => ratio(ours, bare, 'cpu')),
      ],
      ['The same: heap', '', ...columns(flood, (ours, bare) => added(ours, bare, 'heap'))],
      ['A 1 GiB upload: CPU', seconds(upload.bare), ...columns(upload, (ours, bare) => ratio(ours, bare, 'cpu'))],
      ['The same: rise in RSS', '', ...columns(upload, (ours, bare) => added(ours, bare, 'rss'))],
    ],
  )
  console.log(`\nAfter the flood, a credential read and a request fired the rule in ${fired} of ${2 * FLOODS} runs.`)
}
