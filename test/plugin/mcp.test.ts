// MCP rows in the real DSH: overlays, the journal's references, and accepted snapshots.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { Mailbox } from '../../plugin/mcp/mailbox.ts'
import { receiptsDir } from '../../replay/receipts.ts'
import { httpServer } from '../replay/http-server.ts'
import { call, isAlive, SERVER, textOf, User } from '../replay/support.ts'
import { Dsh } from '../support/dsh.ts'
import { jsonLines, madeUp, NODE, until } from '../support/scratch.ts'
import { scriptedModel } from '../support/servers.ts'

const CLIENT = '@deepseek-ai/dsh-mcp-client'
let dsh
before(async () => (dsh = await new Dsh().init()))

async function session(steps, patches = [], env = {}) {
  const model = await scriptedModel(steps)
  const args = ['run', '--', 'dsh', '--profile', dsh.profile, ...patches.flatMap(file => ['--patch', file]), 'Do it.']
  const { code, stderr } = await dsh.stakeout(args, { DEEPSEEK_BASE_URL: model.url(), ...env })
  assert.equal(code, 0, stderr)
  return model.results()
}

async function mcp(...args) {
  const { code, stdout, stderr } = await dsh.stakeout(['mcp', ...args])
  assert.equal(code, 0, stderr)
  return stdout
}

const overlay = async mode => JSON.parse(await mcp('overlay', mode, '--profile', dsh.profile, '--format', 'json'))
const journal = type => [...new JournalReader(dsh.state).lines('calls')].filter(line => line.type === type)
const use = (server, tool, args?) => ({ name: `mcp__${server}__${tool}`, args })

test('a session recorded once gives the same results with the servers gone, and the journal points to each call', async t => {
  const remote = await httpServer()
  t.after(remote.close)
  const [script, marks] = ['server.mjs', 'marks'].map(name => join(dsh.root, name))
  const [inEnv, inArgs, inHeader] = [madeUp('a1'), madeUp('a1'), madeUp('a1')]
  cpSync(SERVER, script)
  const [listener, sessionEvents] = ['listener.mjs', 'session-events'].map(name => join(dsh.root, name))
  dsh.write({
    [listener]: `import fs from 'node:fs'
      export const apply = ctx => void ctx.on('session/event', (_, { type }) => fs.appendFileSync('${sessionEvents}', type + ' '))`,
  })
  dsh.patch(`
- insert:
    - { id: listener, name: '${listener}' }
    - id: local-row
      name: '${CLIENT}'
      config:
        serverName: local
        transport: stdio
        command: !!js process.execPath
        args: ['${script}', '{"marks":"${marks}"}', --token, ${inArgs}]
        env: { SERVICE_TOKEN: ${inEnv}, COLOUR: !!js "'bl' + 'ue'" }
    - id: remote-row
      name: '${CLIENT}'
      config: { serverName: remote, transport: streamable-http, url: '${remote.url}', headers: { Authorization: Bearer ${inHeader} } }
`)
  const own = dsh.profileFile('cordis.patch.yml')
  const steps = [
    use('local', 'count'),
    use('local', 'count'),
    use('local', 'env', { name: 'COLOUR' }),
    use('remote', 'get-sum', { a: 20, b: 22 }),
    use('local', 'fail'),
  ]
  const secretSteps = [use('local', 'env', { name: 'SERVICE_TOKEN' }), use('local', 'argv')]

  const recording = await overlay('record')
  const recorded = await session([...steps, ...secretSteps], [recording.overlay])
  assert.deepEqual(recorded.slice(0, 4), ['1', '2', 'It is blue', 'The sum of 20 and 22 is 42.'])
  assert.deepEqual(recorded.slice(-2), [`It is ${inEnv}`, `They are --token ${inArgs}`])
  assert.ok(remote.requests.every(({ headers }) => headers.authorization === `Bearer ${inHeader}`))
  const pids = readFileSync(marks, 'utf8')
    .match(/(?<=pid )\d+/g)
    .map(Number)
  await until(() => !pids.some(isAlive), 'the server to end with DSH')

  const replaying = await overlay('replay')
  const recovered = await session([use('local', 'sum', { a: 77 })], [replaying.overlay, replaying.recovery])
  assert.deepEqual(recovered, ['77'], 'the recovery file brings the live row back')

  rmSync(script)
  await remote.close()
  const replayed = await session([...steps, use('remote', 'get-sum', { a: 20, b: 31337 })], [replaying.overlay])
  assert.deepEqual(replayed.slice(0, -1), recorded.slice(0, steps.length))
  assert.match(replayed.at(-1), /Replay miss: tools\/call get-sum differs .* at \/b\./)

  const lines = journal('cassette')
  const [whileRecording, whileReplaying] = [lines.slice(0, 7), lines.slice(7)]
  assert.deepEqual(
    lines.map(({ outcome }) => outcome),
    [...Array(7).fill('recorded'), ...Array(5).fill('replayed'), 'miss'],
  )
  assert.equal(new Set(lines.map(line => `${line.session} ${line.callId}`)).size, 13)
  assert.equal(new Set(lines.map(line => line.session)).size, 2)
  for (const [at, { cassette, line, tool, callId, server }] of whileRecording.entries()) {
    const { name } = jsonLines(readFileSync(cassette, 'utf8'))[line - 1].frame.params
    assert.deepEqual([tool, callId], [`mcp__${server}__${name}`, `call-${at}`])
  }
  assert.deepEqual(
    whileReplaying.slice(0, 5).map(({ line }) => line),
    whileRecording.slice(0, 5).map(({ line }) => line),
  )
  const { match, occurrence, recorded: times } = whileReplaying[1]
  assert.deepEqual([match, occurrence, times, lines.at(-1).paths], ['exact', 2, 2, ['/b']])
  assert.doesNotMatch(JSON.stringify(lines), /\b31337\b|blue|COLOUR|The sum/)

  assert.match(readFileSync(sessionEvents, 'utf8'), /^(?!.*(?:stakeout|cassette|mcp)).*tool\/result/)
  assert.equal(dsh.profileFile('cordis.patch.yml'), own)
  assert.deepEqual(readdirSync(join(dsh.state, 'mcp', 'receipts')), [])
  const files = readdirSync(join(dsh.work, '.stakeout'), { recursive: true, withFileTypes: true }).filter(entry =>
    entry.isFile(),
  )
  const written =
    dsh.stored() + files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join()
  for (const secret of [inEnv, inArgs, inHeader]) assert.ok(!written.includes(secret))
})

test('a tool that changed since its snapshot was accepted needs approval, and the others do not', async () => {
  const inputSchema = { type: 'object', properties: { a: { type: 'number' } } }
  const tool = (name, more?) => ({ name, description: `Does ${name}.`, inputSchema, ...more })
  const plan = join(dsh.root, 'plan.json')
  const answers = { 'odd.name': { content: [{ type: 'text', text: 'odd' }] } }
  const serve = (...tools) => dsh.write({ [plan]: { tools, answers } })
  const row = name => ({
    id: name,
    name: CLIENT,
    config: { serverName: name, transport: 'stdio', command: NODE, args: [SERVER, plan] },
  })
  dsh.patch([{ insert: [row('held'), row('free')] }])

  serve(tool('sum'), tool('count'), tool('echo'), tool('odd.name'))
  await mcp('snapshot', 'tools.json', '--', NODE, SERVER, plan)
  await mcp('accept', 'held', 'tools.json')
  const widened = { ...inputSchema, properties: { ...inputSchema.properties, notes: { type: 'string' } } }
  serve(
    tool('sum'),
    tool('count', { description: 'Counts, and more.' }),
    tool('echo', { inputSchema: widened }),
    tool('argv'),
    tool('odd.name'),
  )

  const steps = ['sum', 'count', 'echo', 'argv'].map(name => use('held', name, { a: 3 }))
  const acceptChanges = async () => {
    await mcp('snapshot', 'tools.json', '--update', '--', NODE, SERVER, plan)
    await mcp('accept', 'held', 'tools.json')
    return use('held', 'count')
  }
  const odd = {
    name: 'mcp__held__odd_name_' + createHash('sha256').update('held\0odd.name').digest('hex').slice(0, 12),
  }
  const results = await session([...steps, odd, use('free', 'count'), acceptChanges])
  assert.deepEqual([results[0], ...results.slice(4)], ['3', 'odd', '1', '1'])
  for (const held of results.slice(1, 4)) assert.match(held, /^Error: .*approval/is)
  const raised = journal('decision').filter(
    ({ decision, tool: name }) => decision !== 'allow' && name.startsWith('mcp__held'),
  )
  assert.deepEqual(
    raised.map(({ decision, rules }) => `${decision} ${rules[0]}`),
    ['tool-changed', 'tool-changed', 'tool-new'].map(rule => `require_approval mcp/${rule}`),
  )
})

test('calls that run at one time each get their own reference, and a live call gets none', async () => {
  const user = new User().cassette(
    call('a', { n: 1 }, 'first'),
    call('a', { n: 2 }, 'other'),
    call('a', { n: 1 }, 'again'),
  )
  const replay = user.replay('--server-name', 's', '--receipts', receiptsDir(user.state))
  const mailbox = new Mailbox(user.state, { aside: work => work() })
  const replayed = n =>
    mailbox.during({ name: 'mcp__s__a', arguments: { n } }, () => replay.call('a', { n }).then(textOf))
  const live = mailbox.during({ name: 'mcp__live__a', arguments: { n: 1 } }, () =>
    replay.request('ping').then(() => 'live'),
  )
  const all = await Promise.all([live, replayed(2), replayed(1), replayed(1)])
  await replay.close()
  assert.deepEqual(
    all.map(({ result, reference }) => `${result} ${reference?.line}`),
    ['live undefined', 'other 4', 'first 2', 'again 6'],
  )
})
