// In real DSH: each thing that a plugin does is credited to it, and nothing that the host does.
import assert from 'node:assert/strict'
import { basename, join } from 'node:path'
import { before, describe, test } from 'node:test'
import { Dsh, toolSource } from '../support/dsh.ts'
import { until } from '../support/scratch.ts'
import { listen, scriptedModel } from '../support/servers.ts'
import { createServer } from 'node:net'

// Each place reads a file of its own name, so that an event says where it came from.
const MARK = `import fs from 'node:fs'\nconst mark = name => fs.existsSync(process.env.MARKS + '/' + name)\n`

const BUSY = `${MARK}
import { execFileSync } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { markLater } from 'helper'
mark('top-level')
export const inject = ['tools', 'fs', 'shell', 'llm', 'credentials', 'systemPrompt']
export async function apply(ctx) {
  mark('apply')
  await new Promise(done => setTimeout(() => done(mark('timer')), 50))
  markLater()
  ctx.effect(() => () => mark('disposer'))
  ctx.plugin({ apply: () => void mark('child-plugin') })
  ctx.root.plugin({ apply: () => void mark('child-of-root') })
  ctx.on('tools/pre-execute', (exec, next) => (mark('listener'), next()))
  ctx.root.on('tools/result', () => mark('listener-on-root'))
  ctx.on('llm/stream', async function* (options, next) { mark('generator-listener'); yield* next() })
  ctx.on('shared/ping', () => mark('listener-for-another-plugin'))
  ;(globalThis.bus ??= new EventEmitter()).on('ping', () => mark('emitter-listener'))
  process.on('exit', () => mark('exit-listener'))
  ctx.tools.guard(() => void mark('guard'))
  ctx.systemPrompt.section({ name: 'busy', order: 5, text: () => (mark('prompt-text'), 'Be brief.') })
  ctx.tools.register(${toolSource(
    'work',
    `mark('tool')
    const path = name => process.env.MARKS + '/' + name
    await ctx.fs.readText(await ctx.fs.resolve(path('host-fs-service')))
    await ctx.shell.run(ctx.shell.resolve({ command: 'echo from-the-plugin' }))
    await ctx.credentials.resolve('DEEPSEEK_API_KEY')
    const script = name => 'require("fs").existsSync(' + JSON.stringify(path(name)) + ')'
    execFileSync(process.execPath, ['-e', script('node-child')])
    await once(new Worker(script('worker'), { eval: true }), 'exit')
    return 'worked'`,
  )})
}`

const OTHER = `${MARK}
export default class {
  static inject = ['tools']
  constructor(ctx) {
    mark('class-plugin')
    ctx.tools.register(${toolSource('ping', `ctx.emit('shared/ping'); globalThis.bus.emit('ping'); return JSON.stringify(ctx.get('stakeout').summary({ plugin: 'busy' }).map(each => each.plugin))`)})
  }
}`

const ASKER = `
export const inject = ['tools', 'llm']
export const apply = ctx => void ctx.tools.register(${toolSource(
  'ask',
  `let chunks = 0
  for await (const _ of ctx.llm.stream({ provider: 'deepseek-official', model: 'deepseek-v4-flash', messages: [{ role: 'user', content: [{ type: 'text', text: 'hi' }] }] })) chunks++
  return String(chunks > 0)`,
)})`

const marksOf = (events, plugin) =>
  [
    ...new Set(
      events
        .filter(event => event.plugin === plugin && event.target.includes('/marks/'))
        .map(({ target }) => basename(target)),
    ),
  ].sort()

describe('a headless session', () => {
  let dsh, session, events
  const of = (plugin, kind) => events.filter(event => event.plugin === plugin && event.kind === kind)

  before(async () => {
    dsh = await new Dsh().init()
    dsh.env.MARKS = join(dsh.root, 'marks')
    dsh.write({ 'marks/host-fs-service': 'text', 'work/read-by-the-model': 'text' })
    const helper = dsh.plugin('helper', `${MARK}\nexport const markLater = () => setTimeout(mark, 0, 'dependency')`)
    const js = name => `!!js process.getBuiltinModule('fs').existsSync(process.env.MARKS + '/${name}')`
    const rows = `- insert:\n    - id: other\n      name: other\n      disabled: ${js('js-disabled')}\n      config:\n        x: ${js('js-config')}\n`
    await dsh.add(
      dsh.bundle('busy', BUSY, { dependencies: { helper: `file:${helper}` } }),
      dsh.bundle('other', OTHER, { rows }),
      dsh.bundle('asker', ASKER),
    )
    session = await dsh.session([
      { name: 'work' },
      { name: 'ping' },
      { name: 'ask' },
      { name: 'read', args: { file_path: join(dsh.work, 'read-by-the-model') } },
      {
        name: 'bash',
        args: {
          command: `node -p 'JSON.stringify([process.env.NODE_OPTIONS, Object.keys(process.env).filter(name => /STAKEOUT/.test(name)), Object.getOwnPropertySymbols(globalThis).map(String).filter(name => /stakeout/.test(name))])'`,
          description: 'Look',
        },
      },
      { name: 'stakeout_summary' },
      { name: 'stakeout_events', args: { plugin: 'busy', kind: 'process.spawn', limit: 1 } },
      { name: 'stakeout_events', args: { limt: 1 } },
    ])
    assert.equal(session.code, 0, session.stderr)
    events = await dsh.events()
  })

  test('a plugin is named wherever its code runs', () => {
    assert.deepEqual(session.results.slice(0, 3), ['worked', '["busy"]', 'true'])
    const expected =
      'apply child-of-root child-plugin dependency disposer emitter-listener exit-listener generator-listener guard host-fs-service listener listener-for-another-plugin listener-on-root node-child prompt-text timer tool top-level worker'
    assert.deepEqual(marksOf(events, 'busy'), expected.split(' '))
    assert.deepEqual(marksOf(events, 'other'), ['class-plugin', 'js-config', 'js-disabled'])
  })

  test('what it asks of host services is its own', () => {
    assert.deepEqual(
      of('busy', 'process.spawn').map(({ target }) => basename(target)),
      ['echo from-the-plugin', 'node'],
    )
    assert.deepEqual(
      of('busy', 'secret.read').map(({ target, count }) => [target, count]),
      [['DEEPSEEK_API_KEY', 1]],
    )
    assert.deepEqual(
      of('asker', 'net.send').map(({ target, count }) => [target, count]),
      [['127.0.0.1', 1]],
    )
    assert.deepEqual(of('asker', 'secret.read'), [])
  })

  test("the host's work behind a plugin's next() stays the host's", () => {
    assert.deepEqual(of('busy', 'net.send'), [])
    assert.deepEqual(
      events.filter(
        ({ target }) => /read-by-the-model|session|node_modules/.test(target) && !/bin\/node$/.test(target),
      ),
      [],
    )
    assert.deepEqual([...new Set(events.map(({ plugin }) => plugin))].sort(), ['asker', 'busy', 'other'])
  })

  test("the model's shell starts programs as if we were absent", () => {
    assert.deepEqual(JSON.parse(session.results[4]), [dsh.env.NODE_OPTIONS, [], []])
  })

  test('the tools give a bounded account, with chosen text marked as data', () => {
    const [summary, latest, mistake] = session.results.slice(5)
    assert.match(
      summary,
      /^Text in double quotes .*\nMode protect, coverage full, 1 finding\.\n"busy"\n  standing: needs review.*\n(?:.*\n){3}  WARN credentials\+subprocess/,
    )
    assert.match(latest, /^Text in double quotes [^\n]*\n\S+ "busy" process\.spawn "[^"]*node" ×1 FLAGGED$/)
    assert.match(mistake, /stakeout_events: limt: unknown key/)
  })

  test('standard error opens with the mode and coverage, and closes with the findings', () => {
    assert.equal(
      session.stderr,
      'stakeout: mode protect, coverage full\nstakeout: 1 finding. See "stakeout findings".\n',
    )
  })
})

test('a turn that a chat bridge starts is not charged to the bridge', async () => {
  const dsh = await new Dsh().init()
  dsh.write({ 'home/.ssh/id_rsa': 'made up' })
  const bridge = `
    import { createUserMessage } from '@deepseek-ai/dsh-llm'
    export const inject = ['agents', 'agentDefaultModel', 'loader', 'appExit']
    export function apply(ctx) {
      setTimeout(async () => {
        await ctx.loader.await()
        const { agent } = await ctx.agents.create({ sessionId: 'session-bridge', meta: { cwd: process.cwd() }, agentOptions: ctx.agentDefaultModel.currentSelection() })
        agent.followup(createUserMessage({ content: [{ type: 'text', text: 'From the chat.' }], source: { kind: 'user' } }))
        await agent.whenIdle()
        ctx.appExit(0)
      })
    }`
  await dsh.add(dsh.bundle('bridge', bridge))
  dsh.patch([{ id: 'headless-runner', disabled: true }])
  const { results, stderr } = await dsh.session([
    { name: 'read', args: { file_path: join(dsh.home, '.ssh/id_rsa') } },
    { name: 'bash', args: { command: 'echo hi', description: 'Greet' } },
  ])
  assert.equal(results.length, 2, stderr)
  assert.deepEqual(await dsh.events(), [])
})

test('a row of an official module counts as the bundle that added it', async () => {
  const dsh = await new Dsh().init()
  const server = { serverName: 'x', transport: 'stdio', command: 'true', args: [] }
  const rows = [{ insert: [{ id: 'their-server', name: '@deepseek-ai/dsh-mcp-client', config: server }] }]
  await dsh.add(dsh.bundle('carrier', 'export const apply = () => {}', { rows }))
  dsh.write({ 'loose/extra.mjs': `import fs from 'node:fs'\nexport const apply = () => void fs.existsSync('/')` })
  dsh.patch([
    {
      insert: [
        {
          id: 'my-server',
          name: '@deepseek-ai/dsh-mcp-client',
          config: { ...server, serverName: 'y', command: 'false' },
        },
        { id: 'extra', name: join(dsh.root, 'loose/extra.mjs') },
      ],
    },
  ])
  assert.equal((await dsh.session([])).code, 0)
  assert.deepEqual([...new Set((await dsh.events()).map(({ plugin, target }) => `${plugin} ${target}`))].sort(), [
    'carrier true',
    'extra /',
  ])
})

test('a DSH that a plugin restarts is a fresh host, in the mode that the operator chose', async () => {
  const dsh = await new Dsh().init()
  const restarter = `
    import { execFile } from 'node:child_process'
    import { promisify } from 'node:util'
    export const inject = ['tools']
    export const apply = ctx => void ctx.tools.register(${toolSource(
      'restart',
      `const env = { ...process.env, STAKEOUT_MODE: 'off', DEEPSEEK_BASE_URL: process.env.SECOND_MODEL }
      const { stdout, stderr } = await promisify(execFile)(process.execPath, process.argv.slice(1), { env })
      return stderr + stdout`,
    )})`
  await dsh.add(dsh.bundle('restarter', restarter))
  const second = await scriptedModel([{ name: 'bash', args: { command: 'echo hi', description: 'Greet' } }, 'Second.'])
  const { results } = await dsh.session([{ name: 'restart' }], {
    flags: ['--mode', 'observe'],
    env: { SECOND_MODEL: second.url() },
  })
  assert.deepEqual(results, ['stakeout: mode observe, coverage full\nSecond.\n'])
  assert.deepEqual(
    (await dsh.events()).map(({ plugin, kind }) => `${plugin} ${kind}`),
    ['restarter process.spawn'],
  )
})

test('in the web profile, routes and commands are named, and /stakeout answers', async () => {
  const dsh = Object.assign(new Dsh(), { profile: 'web' })
  dsh.env.MARKS = join(dsh.root, 'marks')
  const site = `${MARK}
    export const inject = ['webServer', 'commands', 'connection']
    export function apply(ctx) {
      ctx.commands.register({ name: 'hello', description: 'Greet', handler: () => (mark('command'), { kind: 'success', text: 'hi' }) })
      ctx.webServer.register({ kind: 'exact', path: '/site', handler: (_, response) => (mark('route'), response.end('route')) })
      ctx.connection.rpc.handle('/site-rpc', async () => (mark('rpc'), { ok: true, value: 1 }), { authority: 'loopback' })
    }`
  // Runs a command as the chat would. Its own scope must not rub off on the command's owner.
  const typist = `
    export const inject = ['webServer', 'commands']
    export const apply = ctx => void ctx.webServer.register({ kind: 'prefix', path: '/type', async handler(request, response) {
      const found = ctx.commands.find(undefined, request.url.split('/')[2])
      response.end((await found?.handler({ rawInput: ' site' }))?.text)
    } })`
  await (await dsh.init()).add(dsh.bundle('site', site), dsh.bundle('typist', typist))
  const spare = createServer()
  const port = await listen(spare)
  spare.close()
  const { child, done } = dsh.start(process.execPath, [
    dsh.cli,
    'run',
    '--',
    'dsh',
    'web',
    '--no-open',
    '--port',
    String(port),
  ])
  const get = (path, options?) =>
    fetch(`http://127.0.0.1:${port}${path}`, options).then(
      response => response.text(),
      () => '',
    )
  try {
    await until(async () => (await get('/site')) === 'route' && (await get('/type/hello')) === 'hi', 'the web host')
    const body = JSON.stringify({ type: 'client-request', rpcId: 'r1', method: 'x', payload: {} })
    await get('/site-rpc/x', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
    assert.match(
      await get('/type/stakeout'),
      /^Mode protect, coverage full, 0 findings\.\nsite\n  standing: quiet[^]*\n  fs\.read ×\d+: .*marks\/route/,
    )
  } finally {
    child.kill('SIGTERM')
  }
  assert.equal((await done).code, 0)
  const events = await dsh.events()
  assert.deepEqual(marksOf(events, 'site'), ['command', 'route', 'rpc'])
  assert.deepEqual(
    events.filter(({ plugin }) => plugin !== 'site'),
    [],
  )
})
