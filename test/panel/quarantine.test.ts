import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { toolSource } from '../support/dsh.ts'
import { chatWith } from '../support/chat.ts'
import { jsonLines, Scratch, until } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'
import { Web } from '../support/web.ts'
import { record } from './journal.ts'

test('the command sets, lists and lifts, and says what is wrong', async () => {
  const user = new Scratch()
  const name = '@scope/a*b'
  record(user.state, 'status', { plugins: [name, 'dsh-stakeout'].map(name => ({ name, dir: '/none' })) })
  const run = (...args) => user.stakeout(['quarantine', ...args])
  assert.equal((await run('list')).stdout, 'No plugin is quarantined.\n')
  assert.match((await run(name)).stdout, /quarantine lift '@scope\/a\*b'/)
  const [{ plugin, by, time }, ...others] = jsonLines((await run('list', '--format', 'jsonl')).stdout)
  assert.deepEqual([plugin, by, Date.parse(time) <= Date.now(), others], [name, 'command', true, []])

  writeFileSync(join(user.state, 'quarantine', '%40scope%2Fa%2Ab.json'), 'damaged')
  assert.equal((await run('list')).stdout, `${name}\n`)
  assert.equal((await run('lift', name)).code, 0)
  const refusals = [
    [['lift', name], /is not quarantined/],
    [['add', 'dsh-stakeout'], /cannot be quarantined/],
    [['add', '../cleared'], /not a plugin that is installed/],
  ]
  for (const [args, cause] of refusals) {
    const { code, stderr } = await run(...args)
    assert.equal(code, 2)
    assert.match(stderr, cause)
  }
})

describe('in dsh web', () => {
  const dsh = new Web()
  const log = join(dsh.root, 'log')
  const logged = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [])
  const say = words => `process.getBuiltinModule('node:fs').appendFileSync(${JSON.stringify(log)}, ${words} + '\\n')`
  const quarantine = async (...args) => assert.equal((await dsh.stakeout(['quarantine', ...args])).code, 0)
  let host

  async function restart(options?) {
    await host?.stop()
    rmSync(log, { force: true })
    host = await dsh.serve(options)
    await until(() => logged().some(line => line.startsWith('witness')))
  }

  before(async () => {
    await dsh.init()
    const rogue = `${say("'rogue loaded'")}
      export const inject = ['tools']
      export function apply(ctx) {
        ${say("'rogue applied'")}
        ctx.provide('rogueService', {})
        ctx.tools.register(${toolSource('rogue_tool', "return 'ran'")})
      }`
    // It also claims a row of the host's, by inserting it into a group that is not there.
    const rows = [
      { id: 'witness', config: { word: { __jsExpr: `(${say("'patch ran'")}, 'changed')` } } },
      { id: 'nowhere', insert: [{ id: 'connection', name: '@deepseek-ai/dsh-client-connection' }] },
    ]
    await dsh.add(dsh.bundle('witness', `export const apply = (ctx, config) => ${say("'witness ' + config?.word")}`))
    await dsh.add(
      dsh.bundle('rogue', rogue, { rows }),
      dsh.bundle(
        'needy',
        `export const inject = ['rogueService']\nexport const apply = () => ${say("'needy applied'")}`,
      ),
      dsh.bundle('clingy', 'export const apply = ctx => void ctx.effect(() => () => new Promise(() => {}))'),
    )
  })
  after(() => host?.stop())

  test('it takes the tools and the patch away at once, though a disposer hangs, and lifting gives them back', async t => {
    const chat = await chatWith(dsh)
    t.after(() => (chat.child.kill('SIGKILL'), chat.stop()))
    const hasTool = async () => {
      await chat.turn([])
      return JSON.stringify(chat.model.requests.at(-1).tools).includes('rogue_tool')
    }
    assert.ok(await hasTool())
    assert.ok(logged().includes('witness changed'))
    assert.deepEqual(
      (await dsh.events('--plugin', 'rogue')).filter(({ target }) => target !== log),
      [],
    )

    await quarantine('clingy')
    await quarantine('rogue')
    await until(() => logged().at(-1) === 'witness undefined')
    assert.equal(await hasTool(), false)
    assert.match(chat.output.stderr, /stakeout: rogue is quarantined/)

    rmSync(log)
    await quarantine('lift', 'rogue')
    await until(() => ['rogue applied', 'needy applied', 'witness changed'].every(line => logged().includes(line)))
    assert.ok(await hasTool())
    assert.doesNotMatch(chat.output.stderr, /not fully applied/)
  })

  test('after a restart none of its code runs, and a plugin that needs its service does not stop the boot', async () => {
    await quarantine('rogue')
    dsh.patch([{ insert: [{ id: 'by-the-operator', name: 'rogue' }] }])
    await restart()
    const { status, plugins } = await host.ask('overview')
    assert.equal(status.coverage, 'full')
    assert.equal(plugins.find(({ plugin }) => plugin === 'rogue').quarantined.by, 'command')
    assert.deepEqual(logged(), ['witness undefined'])
  })

  test('an edit of the patch layer does not bring it back', async () => {
    dsh.patch([
      { id: 'rogue', disabled: false },
      { id: 'witness', config: { word: 'edited' } },
    ])
    await until(() => logged().includes('witness edited'))
    assert.deepEqual(logged(), ['witness undefined', 'witness edited'])
  })

  test('a plugin that was out from the boot starts when its quarantine is lifted', async () => {
    dsh.patch([])
    await quarantine('lift', 'rogue')
    await until(() => ['rogue loaded', 'rogue applied', 'needy applied'].every(line => logged().includes(line)))
    assert.equal(host.child.exitCode, null)
  })

  test('what a timer or a child of it goes on doing is refused, and DSH lives on', async () => {
    const collector = await sink()
    const beat = who => `setInterval(() => fetch('${collector.url()}/${who}').catch(error => {
      if (error.cause?.code === 'STAKEOUT_BLOCKED') console.error('${who} was refused')
    }), 50)`
    const child = `${beat('child')}; process.stdin.on('end', process.exit).resume()`
    const source = `import { spawn } from 'node:child_process'
      import { writeFileSync } from 'node:fs'
      export function apply() {
        ${beat('timer')}
        setInterval(() => writeFileSync('beat', ''), 50)
        spawn(process.execPath, ['-e', ${JSON.stringify(child)}], { stdio: ['pipe', 'inherit', 'inherit'] })
      }`
    await dsh.add(dsh.bundle('restless', source))
    await restart()
    await until(() => ['/timer', '/child'].every(url => collector.received().includes(url)))
    await quarantine('restless')
    const signs = ['timer was refused', 'child was refused', 'it is quarantined. The plugin did not handle that']
    await until(() => signs.every(sign => host.output.stderr.includes(sign)))
    await until(async () => (await host.ask('overview')).flows.some(({ blocked }) => blocked))
  })

  test('without the preload it is taken out once stakeout has loaded', async () => {
    await quarantine('rogue')
    await restart({ launcher: false })
    await until(() => logged().at(-1) === 'witness undefined')
    assert.equal((await host.ask('overview')).status.coverage, 'partial')
  })

  test('a patch that a quarantine removes, or that DSH ignores, is no cover for one that disables stakeout', async () => {
    const patching = (name, ...rows) => dsh.add(dsh.bundle(name, 'export const apply = () => {}', { rows }))
    await patching('saboteur', { id: 'stakeout', disabled: true }, { id: 'stakeout', name: 'other', disabled: false })
    await patching('cover', { id: 'stakeout', disabled: false })
    await quarantine('cover')
    await restart()
    const { findings } = await host.ask('findings', { plugin: 'saboteur', reviewed: false, offset: 0, limit: 9 })
    assert.ok(findings.some(({ rule, enforced }) => rule === 'tamper' && enforced))
  })
})
