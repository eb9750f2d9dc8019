// The mcp commands that run no server.
import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseYaml } from '../../evidence/yaml.ts'
import { assertRefused, call, exchange, GREETING, madeUpToken, textOf, User } from '../replay/support.ts'
import { madeUp, NODE } from '../support/scratch.ts'

test('show redacts again, keeps text as text, and pages', async () => {
  const token = madeUpToken()
  const user = new User().cassette(call('a\u001B[2J', { note: token }, `\u001B]0;${token}\u202E`), call('b', {}, 'B'))
  const { code, stdout } = await user.mcp('show', user.tape, '--limit', '1')
  assert.ok(
    ['\u001B', '\u202E', token].every(part => !stdout.includes(part)),
    stdout,
  )
  assert.match(stdout, /2 exchanges[^]* 2 {2}tools\/call a\\u\{1b\}\[2J: result[^]*--offset 1/)
  assert.equal(code, 0)
})

test('export scans first; redact cleans a file, damaged lines included, and the call still matches', async () => {
  const [token, password, cut] = [madeUpToken(), madeUp('pw'), madeUpToken()]
  const user = new User().cassette(
    call('hint', {}, `Try ${password}`),
    call('login', { password, token }, 'in'),
    `{"t":0,"x":"${cut}`,
  )
  const [original, fixture] = [user.text(), join(user.work, 'fixtures', 'mcp', 'a.jsonl')]
  const exported = () => user.mcp('export-fixture', user.tape, 'mcp/a.jsonl')
  const refused = await exported()
  assert.match(refused.stderr, /line 4, at \/frame\/params\/arguments\/password[^]*nothing was exported.*mcp redact/)
  const scan = await user.json('redact', user.tape, '--scan')
  assert.deepEqual([refused.code, scan.code, scan.secrets.map(({ line }) => line)], [1, 1, [3, 4, 6]])
  assert.deepEqual([user.text(), existsSync(join(user.work, 'fixtures'))], [original, false])

  assert.equal((await user.mcp('redact', user.tape)).code, 0)
  for (const secret of [token, password, cut]) assert.ok(!(user.text() + refused.stderr + scan.stdout).includes(secret))
  assert.match((await exported()).stderr, /damaged at line 6[^]*mcp prune --damaged/)
  await user.mcp('prune', user.tape, '--damaged')
  const { code, stdout } = await exported()
  assert.match(stdout, /cannot prove that none is left[^]*Read the fixture/)
  const replay = user.wire(['replay', fixture])
  assert.deepEqual([code, textOf(await replay.call('login', { password, token })), await replay.close()], [0, 'in', 0])
})

test('export refuses a destination that exists or lies outside the root, by any link too', async () => {
  const user = new User().cassette(call('a', {}, 'A'))
  const [root, outside] = [join(user.work, 'fixtures'), join(user.root, 'outside')]
  user.write({ [join(root, 'taken.jsonl')]: 'mine' })
  mkdirSync(outside)
  symlinkSync(outside, join(root, 'folder'))
  symlinkSync(join(outside, 'new.jsonl'), join(root, 'dangling.jsonl'))
  symlinkSync(outside, join(user.work, 'linked'))
  const refusals = [
    [['taken.jsonl'], /never overwritten/],
    [['fixtures/taken.jsonl'], /never overwritten/],
    [['../a.jsonl'], /not a file inside the fixture root/],
    [[`${root}-2/a.jsonl`], /not a file inside the fixture root/],
    [['folder/deep/a.jsonl'], /is a link/],
    [['dangling.jsonl'], /is a link/],
    [['a.jsonl', '--root', 'linked/sub'], /is a link/],
  ]
  for (const [args, cause] of refusals) await assertRefused(user.mcp('export-fixture', user.tape, ...args), cause)
  assert.deepEqual([readdirSync(outside), user.text(join(root, 'taken.jsonl'))], [[], 'mine'])
})

test('prune keeps what any of several replays played, and refuses notes on another file', async () => {
  const user = new User().cassette(
    exchange('initialize', GREETING, {}),
    ...['a', 'b', 'c'].map(name => call(name, {}, name)),
  )
  for (const name of ['a', 'c']) {
    const replay = user.replay('--usage', 'usage.jsonl')
    await replay.call(name)
    await replay.close()
  }
  const [before, prune] = [user.text(), (...flags) => user.mcp('prune', user.tape, ...flags)]
  assert.match((await prune('--unplayed', 'usage.jsonl', '--dry-run')).stdout, /Would drop 1 recording/)
  await assertRefused(prune(), /Say what to drop/)
  assert.equal(user.text(), before)
  await prune('--unplayed', 'usage.jsonl')
  const { exchanges, problems } = await user.json('show', user.tape)
  assert.deepEqual([exchanges.map(({ name, method }) => name ?? method), problems], [['initialize', 'a', 'c'], []])
  await assertRefused(prune('--unplayed', 'usage.jsonl'), /notes no replay of .* as it is now/)
})

test('overlay follows the layers, writes only new files with argv arrays, and names what it cannot switch', async () => {
  const user = new User()
  const row = (id, more?) => ({
    id,
    name: '@deepseek-ai/dsh-mcp-client',
    config: { serverName: id, transport: 'stdio', command: 'old' },
    ...more,
  })
  const args = ['two words', '$(x); "y"', '--flag']
  const profile = join(user.dshHome, 'profiles', 'web')
  user.write({
    [join(profile, 'package.json')]: { dependencies: { bundle: '1' } },
    [join(profile, 'node_modules/bundle/package.json')]: { dsh: { bundle: { patch: 'patch.yml' } } },
    [join(profile, 'node_modules/bundle/patch.yml')]: [
      { insert: [row('plugins'), row('off'), { id: 'other', name: 'other' }] },
    ],
    [join(profile, 'cordis.patch.yml')]: [
      { insert: [row('a')] },
      { id: 'a', config: { ...row('a').config, command: 'new', args } },
      { id: 'off', disabled: true },
    ],
  })
  const overlay = (...more) => user.mcp('overlay', ...more, '--profile', 'web')
  const [first, second] = [
    await user.json('overlay', 'record', '--profile', 'web'),
    await user.json('overlay', 'record', '--profile', 'web'),
  ]
  assert.equal(new Set([first.overlay, first.recovery, second.overlay, second.recovery]).size, 4)
  const [off, { insert }] = parseYaml(user.text(join(user.work, first.overlay)), 'the overlay')
  const { command, args: argv } = insert[0].config
  assert.deepEqual(
    [off, insert.length, command, argv.slice(-5)],
    [{ id: 'a', disabled: true }, 1, NODE, ['--', 'new', ...args]],
  )
  assert.match((await overlay('record')).stdout, /a really runs.*\nplugins stays live[^]*dsh --profile web --patch /)
  assert.match((await overlay('record', '--server', 'plugins')).stdout, /plugins really runs/)

  await assertRefused(overlay('replay'), /There is no cassette .*a\.jsonl/)
  await assertRefused(overlay('record', '--server', 'off'), /no enabled MCP row with the serverName off/)
  await assertRefused(user.mcp('overlay', 'record', '--profile', 'none'), /There is no profile none/)
  user.write({ 'work/more.yml': [{ insert: [row('../x')] }] })
  await assertRefused(overlay('record', '--patch', 'more.yml'), /needs an id and a plain serverName/)
})

test('accept keeps a valid snapshot in the state folder, lists it and forgets it', async () => {
  const user = new User()
  user.write({
    'work/good.json': { type: 'snapshot', v: 1, salt: 's', tools: [{ name: 'a' }] },
    'work/bad.json': { type: 'snapshot', v: 1, salt: 's', tools: [{}] },
  })
  await assertRefused(user.mcp('accept', '../x', 'good.json'), /is not a serverName/)
  await assertRefused(user.mcp('accept', 'a', 'bad.json'), /tools\.0\.name/)
  assert.match((await user.mcp('accept', 'a', 'good.json')).stdout, /Accepted 1 tool of a/)
  assert.equal((await user.mcp('accept')).stdout, `a  ${join(user.state, 'mcp', 'accepted', 'a.json')}\n`)
  await user.mcp('accept', 'a', '--forget')
  assert.match((await user.mcp('accept')).stdout, /No snapshot is accepted/)
})
