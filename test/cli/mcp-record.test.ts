import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { generateKeyPairSync } from 'node:crypto'
import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { assertRefused, GREETING, isAlive, madeUpToken, PLACEHOLDERS, textOf, User } from '../replay/support.ts'
import { madeUp, NODE, until } from '../support/scratch.ts'

test('every byte passes unchanged both ways, and the cassette is versioned JSON lines', async () => {
  const user = new User()
  const sent = `{ "id" : 1, "method":"x", "params":{"n":12345678901234567890,"f":1.50} }\r\nnot json\n\n[{"method":"a"},{"method":"b"}]\nno newline`
  const { child, done } = user.start(NODE, [user.cli, 'mcp', 'record', user.tape, '--', 'cat'])
  child.stdin.end(sent)
  const { code, stdout, stderr } = await done
  assert.deepEqual([code, stdout], [0, sent])
  assert.match(stderr, /this really runs cat, and records to /)
  const [header, ...rest] = user.lines()
  assert.deepEqual([header.type, header.v, header.command], ['cassette', 1, ['cat']])
  const fromClient = rest.filter(({ from }) => from === 'client').map(({ frame, raw }) => frame?.method ?? raw)
  assert.deepEqual(fromClient, ['x', 'not json', 'a', 'b', 'no newline'])
  assert.match(user.text(), /"n":12345678901234567890,/)
  assert.deepEqual(rest.at(-1), { type: 'end' })
  assert.equal(statSync(user.tape).mode & 0o777, 0o600)
})

test('a token in an argument and its echo are absent, correlate, are salted, and still match', async () => {
  const [user, other] = [new User(), new User()]
  const [token, password] = [madeUpToken(), madeUp('pw', 5)]
  const session = async wire => [await wire.call('echo', { note: token }), await wire.call('echo', { password })]
  assert.deepEqual((await user.record(session)).map(textOf), [`You said ${token}`, `You said ${password}`])
  await other.record(session)
  assert.ok(!user.text().includes(token) && !user.text().includes(password))
  const [a, aEchoed, b, bEchoed] = user.text().match(PLACEHOLDERS)
  assert.deepEqual([aEchoed, bEchoed, a === b], [a, b, false])
  assert.ok(!other.text().includes(a))

  const replay = await user.replay().hello()
  const miss = await replay.call('echo', { note: madeUpToken() })
  assert.deepEqual(miss.error.data.paths, ['/note'], 'another token is another call')
  assert.deepEqual((await session(replay)).map(textOf), [`You said ${a}`, `You said ${b}`])
  await replay.close()

  const restoring = await user.replay('--restore-secrets').hello()
  assert.equal(textOf(await restoring.call('echo', { note: token })), `You said ${token}`)
  assert.equal(textOf(await restoring.call('echo', { password: b })), `You said ${b}`, 'a placeholder matches itself')
  assert.equal(await restoring.close(), 0)
})

test('secrets of the environment, the arguments and raw lines are absent, and match where they are unknown', async () => {
  const user = new User()
  const [inEnv, named, inFlag, inUrl, inLog] = Array.from({ length: 5 }, () => madeUp('x1'))
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  user.write({ 'plan.json': { banner: `token=${inLog}\n${pem}` } })
  const argv = [
    ...user.server().slice(0, 2),
    join(user.root, 'plan.json'),
    '--api-key',
    inFlag,
    `db://u:${inUrl}@host/x`,
  ]
  const env = { SERVICE_TOKEN: inEnv, ODD_NAME: named }
  const wire = await user.wire(['record', user.tape, '--secret-env', 'ODD_NAME', '--', ...argv], { env }).hello()
  for (const name of Object.keys(env)) assert.equal(textOf(await wire.call('env', { name })), `It is ${env[name]}`)
  await wire.call('argv')
  for (const step of [1, 2]) await wire.call('echo', { text: `step ${step} with ${inEnv}, please` })
  await wire.close()
  for (const secret of [inEnv, named, inFlag, inUrl, inLog, pem.split('\n')[1]])
    assert.ok(!(user.text() + wire.stderr).includes(secret), secret)

  const replay = await user.replay().hello()
  for (const step of [2, 1])
    assert.match(textOf(await replay.call('echo', { text: `step ${step} with ${inEnv}, please` })), /redacted/)
  assert.equal(await replay.close(), 0)
})

test("the server's standard error is passed on redacted and inert, and is not stored", async () => {
  const [user, token] = [new User(), madeUpToken()]
  user.write({ 'plan.json': { log: `\u001B[31mReady\u001B[0m with ${token}\u0008` } })
  const wire = await user.wire(['record', user.tape, '--', ...user.server().slice(0, 2), '../plan.json']).hello()
  await wire.close()
  assert.match(wire.stderr, /\nstakeout: server: Ready with \[redacted:\w+]\\u\{8}\n$/)
  assert.doesNotMatch(user.text(), /Ready/)
})

test('a bare name goes to a folder that Git ignores, and no name makes one up', async () => {
  const user = new User()
  const git = (...args) => execFileSync('git', args, { cwd: user.work, env: user.env, encoding: 'utf8', stdio: 'pipe' })
  git('init')
  for (const name of [['demo'], []])
    await (await user.wire(['record', ...name, '--', ...user.server()]).hello()).close()
  const { cassettes } = await user.json('list')
  assert.match(cassettes.map(({ name }) => name).join(), /^\d{4}-.*Z\.jsonl,demo\.jsonl$/)
  assert.equal(git('status', '--porcelain'), '')
  assert.equal(await (await user.wire(['replay', 'demo']).hello()).close(), 0)
})

test('a cassette is never overwritten unasked, nor lost to a server that does not start', async () => {
  const user = new User()
  await user.record(wire => wire.call('count'))
  const [first, starts] = [user.text(), user.pids().length]
  await assertRefused(user.mcp('record', user.tape, '--', ...user.server()), /exists\. Add --append or --overwrite/)
  assert.equal(user.pids().length, starts, 'the server was not run')
  await assertRefused(user.mcp('record', user.tape, '--overwrite', '--', 'no-such-program'), /no such program/)
  assert.equal((await user.mcp('record', user.tape, '--overwrite', '--', NODE, '-e', 'process.exit(4)')).code, 4)
  await assertRefused(user.mcp('record', 'new.jsonl', '--', 'no-such-program'), /no such program/)
  symlinkSync(join(user.root, 'nowhere'), join(user.root, 'link.jsonl'))
  await assertRefused(user.mcp('record', '../link.jsonl', '--', 'cat'), /not a regular file/)
  assert.deepEqual([user.text(), readdirSync(user.work)], [first, ['tape.jsonl']])

  await user.record(
    async wire => {
      await wire.call('sum', { a: 5 })
      await assertRefused(user.mcp('record', user.tape, '--append', '--', 'cat'), /Process \d+ is writing/)
      await assertRefused(user.mcp('prune', user.tape, '--tool', 'count'), /Process \d+ is writing/)
    },
    { flags: ['--append'] },
  )
  assert.ok(user.text().startsWith(first))
  const replay = await user.replay().hello()
  assert.deepEqual([textOf(await replay.call('sum', { a: 5 })), textOf(await replay.call('count'))], ['5', '1'])
  await replay.close()
  await user.record(() => {}, { flags: ['--overwrite'] })
  assert.doesNotMatch(user.text(), /count/)
})

const endings = {
  'its pipes close': ({ stdin, stdout }) => (stdin.end(), stdout.destroy()),
  'it is told to stop': child => child.kill('SIGTERM'),
  'it is killed': child => child.kill('SIGKILL'),
}
for (const [how, end] of Object.entries(endings)) {
  test(`when ${how} mid-call, a stubborn server behind a shell ends too, and the cassette reads as cut off`, async () => {
    const user = new User()
    const wrapped = ['sh', '-c', '"$@"; true', 'sh', ...user.server({ stubborn: true })]
    const wire = await user.wire(['record', user.tape, '--', ...wrapped]).hello()
    void wire.call('hang')
    await until(() => user.text().includes('hang'))
    assert.deepEqual(user.pids().map(isAlive), [true, true])
    end(wire.child)
    await wire.done
    await until(() => !user.pids().some(isAlive), 'the server and its child to end')
    const { code, cutOff, problems } = await user.json('show', user.tape)
    assert.deepEqual([code, cutOff, problems.at(-1).line], [3, true, 5])
    await user.record(() => {}, { flags: ['--append'] })
  })
}

test('a server that reads nothing still ends when its client goes', async () => {
  const user = new User()
  const deaf = `console.log('{"id":0,"result":{}}'), fs.writeFileSync(process.argv[1], 'pid ' + process.pid), setInterval(() => {}, 1000)`
  const wire = await user.wire(['record', user.tape, '--', NODE, '-e', deaf, user.marks]).hello()
  void wire.call('echo', { text: 'x'.repeat(2e6) })
  assert.equal(await wire.close(), 0)
  assert.deepEqual(user.pids().map(isAlive), [false])
})

test("a script that closes its input still gets its answers, and a crash gives the server's exit code", async () => {
  const user = new User()
  const slow = ['sh', '-c', 'sleep 2.2; exec "$@"', 'sh', ...user.server()]
  const wire = user.wire(['record', user.tape, '--', ...slow])
  const answers = [wire.request('initialize', GREETING), wire.call('sum', { a: 2 })]
  assert.equal(await wire.close(), 0)
  assert.equal(textOf(await answers[1]), '2')

  const crashing = await user.wire(['record', 'crash.jsonl', '--', ...user.server()]).hello()
  void crashing.call('crash')
  assert.equal(await crashing.done, 7)
})

test('a 20 MB frame passes each way, is redacted, and replays', async () => {
  const user = new User()
  const token = madeUpToken()
  const text = `${'a "line": of text\n'.repeat(1_150_000)}${token}`
  const session = async wire => textOf(await wire.call('echo', { text }))
  assert.ok((await user.record(session)) === `You said ${text}`)
  assert.ok(!user.text().includes(token))
  const replay = await user.replay('--restore-secrets').hello()
  assert.ok((await session(replay)) === `You said ${text}`)
  assert.equal(await replay.close(), 0)
})

test('a frame too deep to redact passes on, and is not written', async () => {
  const user = new User()
  const deep = JSON.parse(`${'['.repeat(300)}"${madeUpToken()}"${']'.repeat(300)}`)
  assert.equal(textOf(await user.record(wire => wire.call('sum', { a: 1, deep }))), '1')
  assert.match(user.lines()[4].omitted, /nested more than 256 levels/)
})

test('bad usage names its cause, and leaves nothing behind', async () => {
  const user = new User()
  const record = (...args) => user.mcp('record', user.tape, ...args)
  await assertRefused(record(), /either the server's command, after --, or --url/)
  await assertRefused(record('cat'), /Put -- before the server's command/)
  await assertRefused(record('--listen', '0', '--', 'cat'), /--listen goes with --url/)
  await assertRefused(record('--url', 'file:///x'), /expected an http/)
  await assertRefused(record('--url', 'http://127.0.0.1:1', '--header', 'A: ${UNSET}'), /UNSET is not set/)
  await assertRefused(
    user.stakeout(['mcp', 'record', user.tape, '--', 'cat'], { STAKEOUT_MCP_OFFLINE: '1' }),
    /nothing may be recorded/,
  )
  assert.ok(!existsSync(user.tape))
})
