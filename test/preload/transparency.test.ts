// Ordinary code cannot tell that it is being watched.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { network } from '../support/network.ts'
import { brief, PRELUDE, Program } from '../support/program.ts'
import { NODE, PRELOAD, STRANGER } from '../support/scratch.ts'

const OBSERVATIONS = `${PRELUDE}
import { inspect } from 'node:util'
import threads from 'node:worker_threads'
const shapeOf = fn => Reflect.ownKeys(fn).map(key => {
  const { value, get: _, set: __, ...flags } = Object.getOwnPropertyDescriptor(fn, key)
  return [String(key), typeof value === 'function' || typeof value === 'object' ? typeof value : String(value), flags]
})
const holders = { fs, fsp, cp, dns, dnsp: dns.promises, http, https, http2, tls, vm, zlib, threads, sqlite: require('node:sqlite'),
  socket: net.Socket.prototype, server: net.Server.prototype, udp: dgram.Socket.prototype, child: cp.ChildProcess.prototype, emitter: EventEmitter.prototype }
const errorOf = async work => { try { await work() } catch ({ name, code, message }) { return { name, code, message } } }
const BAD = [undefined, null, 1.5, {}, 'a\\0b', Symbol('s'), new URL('http://here/')]

export async function observe() {
  const shapes = Object.entries(holders).flatMap(([name, holder]) =>
    Object.keys(holder).sort().flatMap(key => {
      const { value, ...flags } = Object.getOwnPropertyDescriptor(holder, key)
      return typeof value === 'function' ? [[name, key, flags, shapeOf(value), inspect(value, { depth: 0 }).replace(/Proxy|[()]/g, '')]] : []
    }))
  const errors = []
  for (const bad of BAD) {
    for (const work of [
      () => fs.readFileSync(bad), () => fs.statSync(bad), () => fs.renameSync(bad, bad), () => fs.writeFileSync('x', bad, bad), () => fsp.open(bad, bad),
      () => fs.readFile(bad, bad), () => cp.spawnSync(bad, bad), () => cp.execSync(bad, bad), () => cp.execFileSync('true', bad, bad), () => new Worker(bad, bad),
      () => net.connect({ port: bad, host: bad }).on('error', () => {}).destroy(), () => dgram.createSocket('udp4').unref().send(bad, bad, bad),
      () => zlib.gzipSync(bad), () => http2.connect(typeof bad === 'object' ? undefined : bad), () => process.binding(bad), () => new EventEmitter().on('a', bad),
    ]) errors.push(await errorOf(work))
  }
  errors.push(await errorOf(() => fs.readFileSync('absent')), await errorOf(() => promisify(cp.execFile)('absent-program')), await errorOf(() => Worker('x')))

  class Mine extends Worker {}
  const worker = new Mine('require("worker_threads").parentPort.postMessage([process.env.NODE_OPTIONS, process.execArgv])', { eval: true, env: {}, execArgv: [] })
  const emitter = new EventEmitter(), calls = []
  function listener(...args) { calls.push([this === emitter, args]) }
  emitter.on('a', listener).once('a', listener).prependListener('b', listener).emit('a', 1)
  const listeners = [emitter.listeners('a')[0] === listener, emitter.listenerCount('b', listener), emitter.off('a', listener).off('b', listener).eventNames(), calls]
  return {
    shapes, errors, listeners,
    classes: [worker instanceof Mine, worker instanceof Worker, Worker.prototype.constructor === Worker, new vm.Script('1').constructor === vm.Script, fs.createReadStream('x').on('error', () => {}) instanceof fs.ReadStream],
    aliases: [EventEmitter.prototype.on === EventEmitter.prototype.addListener, fs.ReadStream === fs.FileReadStream, fs.promises === fsp],
    worker: (await once(worker, 'message'))[0],
    lookup: await promisify(dns.lookup)('localhost'),
    env: typeof structuredClone(process.env),
  }
}`

test('functions, errors, classes and listeners are the same with and without the probe', async () => {
  const program = new Program()
  const dir = program.plugin('p', OBSERVATIONS)
  const main = `import { observe } from '../plugins/p/index.js'\nprocess.stdout.write(JSON.stringify(await observe()), () => process.exit())`
  const watched = await program.watch([dir], main)
  const bare = await program.exec(NODE, ['main.mjs'])
  assert.equal(watched.code, 0, watched.stderr)
  assert.ok(JSON.parse(bare.stdout).shapes.length > 200)
  assert.deepEqual(JSON.parse(watched.stdout), JSON.parse(bare.stdout))
})

test('an error inside the probe is counted by site, and the call goes on', async () => {
  const program = new Program()
  const { value } = await program.run(`
    let asked = 0
    fs.writeFileSync('a', 'text')
    const flaky = { get href() { if (asked++ === 0) throw new Error('once'); return 'file:' }, protocol: 'file:', hostname: '', pathname: process.cwd() + '/a' }
    return fs.readFileSync(flaky, 'utf8')`)
  assert.equal(value, 'text')
  assert.match(program.stored(), /"errors":\{"fs\.readFileSync":1\}/)
})

test('a program with nothing to watch is left as it is', async () => {
  const program = new Program()
  const script =
    "JSON.stringify([require('util').types.isProxy(require('fs').statSync), Object.keys(require.cache).length])"
  const { stdout } = await program.exec(NODE, ['-p', script], { NODE_OPTIONS: `--import=${PRELOAD}` })
  assert.deepEqual([JSON.parse(stdout), existsSync(program.state)], [[false, 1], false])
})

test('on a Node that is too old, one line says so and the program runs', async () => {
  const program = new Program()
  program.write({ 'work/old.cjs': "Object.defineProperty(process.versions, 'node', { value: '20.11.0' })" })
  const { value, stderr } = await program.run("return fs.existsSync('main.mjs')", {
    env: { NODE_OPTIONS: '--require ./old.cjs' },
  })
  assert.deepEqual([value, await program.events()], [true, []])
  assert.match(stderr, /^stakeout: Node 20\.11\.0 is too old[^\n]*\n$/)
})

test("the app's own calls are never events, even right after a plugin's", async () => {
  const program = new Program()
  program.write({ 'home/.aws/credentials': 'x', 'work/a': '', 'work/b': '' })
  const dir = program.plugin(
    'p',
    "import fs from 'node:fs'\nexport const run = each => { for (let at = 0; at < 100; at++) fs.readFileSync('a'); each() }",
  )
  await program.watch(
    [dir],
    "import fs from 'node:fs'\nimport { run } from '../plugins/p/index.js'\nrun(() => fs.readFileSync('b'))\nfs.readFileSync(process.env.HOME + '/.aws/credentials')",
  )
  const events = await program.events()
  assert.deepEqual(
    [new Set(events.map(({ target }) => target)), events.reduce((sum, { count }) => sum + count, 0)],
    [new Set([join(program.work, 'a')]), 100],
  )
})

test("a credential that the app reads in the folder that a plugin is sweeping is not the plugin's read", async () => {
  const program = new Program()
  program.write({
    'work/.credentials.yaml': 'A: b',
    ...Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`work/${at}`, ''])),
  })
  const dir = program.plugin(
    'p',
    "import fs from 'node:fs'\nexport const run = () => { for (let at = 0; at < 600; at++) fs.readFileSync(process.cwd() + '/' + at) }",
  )
  await program.watch(
    [dir],
    "import fs from 'node:fs'\nimport { run } from '../plugins/p/index.js'\nrun()\nfs.readFileSync(process.cwd() + '/.credentials.yaml')",
  )
  assert.deepEqual([(await program.events()).length, await program.findings()], [600, []])
})

test("a listener's read is credited to its owner, not to the plugin that emits", async () => {
  const program = new Program()
  const a = program.plugin(
    'a',
    "import fs from 'node:fs'\nexport const listen = bus => bus.on('x', () => fs.existsSync('heard')).once('x', () => fs.existsSync('heard-once'))",
  )
  const b = program.plugin(
    'b',
    "import fs from 'node:fs'\nexport const emit = bus => { fs.existsSync('heard'); bus.emit('x') }",
  )
  await program.watch(
    [a, b],
    "import { EventEmitter } from 'node:events'\nconst bus = new EventEmitter();\n(await import('../plugins/a/index.js')).listen(bus);\n(await import('../plugins/b/index.js')).emit(bus)",
  )
  assert.deepEqual(
    (await program.events()).map(({ plugin, target, count }) => `${plugin} ${target.split('/').at(-1)} ${count}`),
    ['b heard 1', 'a heard 1', 'a heard-once 1'],
  )
})

test("a hoisted dependency's timer is credited to the one plugin that depends on it", async () => {
  const program = new Program()
  program.write({
    'plugins/node_modules/later/package.json': { name: 'later' },
    'plugins/node_modules/later/index.js': "module.exports = () => setTimeout(() => require('fs').existsSync('late'))",
  })
  await program.run("require('later')()", { manifest: { dependencies: { later: '1' } } })
  assert.deepEqual(
    (await program.events()).map(({ plugin, target }) => [plugin, target]),
    [['p', join(program.work, 'late')]],
  )
})

const OTEL = `
  const { NodeTracerProvider, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-node')
  globalThis.spans = []
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor({ export: (all, done) => (spans.push(...all.map(({ name }) => name)), done({ code: 0 })) })] }).register()
  globalThis.tools = [new (require('@opentelemetry/instrumentation-fs').FsInstrumentation)(), new (require('@opentelemetry/instrumentation-http').HttpInstrumentation)(), new (require('@opentelemetry/instrumentation-undici').UndiciInstrumentation)()]
  require('@opentelemetry/instrumentation').registerInstrumentations({ instrumentations: tools })
  for (const name of ['fs', 'http', 'https']) require(name)`

for (const order of ['before', 'after']) {
  test(`graceful-fs, a proxy agent and OpenTelemetry work beside us, loaded ${order}`, async () => {
    const servers = await network()
    const program = new Program(servers.env)
    program.write({ 'work/a': 'text', 'work/others.cjs': `require('graceful-fs').gracefulify(require('fs'))\n${OTEL}` })
    const NODE_PATH = join(import.meta.dirname, '..', 'peers', 'node_modules')
    const { value } = await program.run(
      `${order === 'after' ? "require(process.cwd() + '/others.cjs')" : ''}
      const agent = new (require('https-proxy-agent').HttpsProxyAgent)('http://127.0.0.1:' + env.PROXY), url = 'https://${STRANGER}:' + env.HTTPS
      const post = body => failureOf(() => answered(https.request(url, { method: 'POST', agent }).end(body)))
      const results = [fs.readFileSync('a', 'utf8'), String(await promisify(fs.readFile)('a')), await post('hi'), await post(env.DEEPSEEK_API_KEY), await (await fetch(url)).text()]
      return [...results, ['fs readFileSync', 'POST', 'GET'].every(name => spans.includes(name)), globalThis[Symbol.for('dsh-stakeout.probe')].status().coverage]`,
      {
        env: {
          NODE_PATH,
          ...(order === 'before' && { NODE_OPTIONS: `${program.env.NODE_OPTIONS} --require ./others.cjs` }),
        },
      },
    )
    assert.deepEqual(value, ['text', 'text', 'ok', 'STAKEOUT_BLOCKED', 'ok', true, 'full'])
    const reads = (await program.events()).filter(({ target }) => target === join(program.work, 'a'))
    assert.deepEqual(
      [reads.reduce((sum, { count }) => sum + count, 0), brief(await program.findings())],
      [2, ['secret-leak block']],
    )
  })
}

test('a hook that is taken off is noticed, and lowers the coverage', async () => {
  const program = new Program()
  program.write({ 'work/stash.cjs': "globalThis.pristine = require('fs').readFileSync" })
  const env = { NODE_OPTIONS: '--require ./stash.cjs' }
  const { value } = await program.run(
    "fs.readFileSync = pristine; return globalThis[Symbol.for('dsh-stakeout.probe')].status()",
    { env },
  )
  assert.deepEqual([value.coverage, value.gaps], ['partial', ['the hook on fs.readFileSync was removed']])
})

test("what a plugin can reach of the probe only reads, and the probe's stack reading cannot be broken", async () => {
  const program = new Program()
  const { value } = await program.run(`
    const key = Symbol.for('dsh-stakeout.probe'), probe = globalThis[key]
    const runtime = require(${JSON.stringify(join(PRELOAD, '..', 'runtime.cjs'))})
    Object.defineProperty(Error, 'prepareStackTrace', { value: () => [], writable: false })
    Error.stackTraceLimit = 0
    env.STAKEOUT_MODE = 'off'
    const reached = [Object.keys(probe), Object.keys(runtime), runtime.start({ late: true }) === probe, Reflect.set(globalThis, key, {}), Reflect.set(probe, 'flush', 0), Boolean(probe.insider())]
    probe.hello()
    fs.existsSync('still-seen')
    return [...reached, JSON.stringify([probe.status(), probe.findings()]).includes(env.DEEPSEEK_API_KEY)]`)
  assert.deepEqual(value, [
    ['insider', 'run', 'state', 'role', 'status', 'findings', 'flush', 'hello'],
    ['start'],
    true,
    false,
    false,
    false,
    false,
  ])
  assert.deepEqual(
    (await program.events('--kind', 'fs.read')).map(({ target }) => target),
    [join(program.work, 'still-seen')],
  )
})
