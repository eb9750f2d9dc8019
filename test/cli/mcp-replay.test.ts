import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  assertRefused,
  call,
  client,
  exchange,
  isAlive,
  madeUpToken,
  said,
  server,
  textOf,
  User,
} from '../replay/support.ts'
import { until } from '../support/scratch.ts'

const textsOf = async (wire, ...calls) => (await Promise.all(calls.map(each => wire.call(...each)))).map(textOf)

test('a miss names the nearest recording and the path, uses nothing up, exits 1, and runs no server', async () => {
  const user = new User()
  await user.record(async wire => [await wire.call('sum', { a: 9, b: 9 }), await wire.call('sum', { a: 1 })])
  const noted = user.noted()
  const replay = await user.replay().hello()
  const { error } = await replay.call('sum', { a: 2 })
  assert.match(error.message, /tools\/call sum differs from the nearest recording, on line 7, at \/a\./)
  assert.deepEqual([error.data.paths, error.data.nearest.line], [['/a'], 7])
  assert.match(
    (await replay.call('summ', { a: 1 })).error.message,
    /has no tools\/call summ\. The nearest recording is tools\/call sum,/,
  )
  assert.equal(textOf(await replay.call('sum', { a: 1 })), '1')
  assert.equal(await replay.close(), 1)
  assert.match(replay.stderr, /miss: tools\/call sum differs/)
  assert.deepEqual(user.noted(), noted)

  const lenient = user.replay('--on-miss', 'warn')
  assert.ok((await lenient.call('sum', { a: 2 })).error)
  assert.equal(await lenient.close(), 0)
})

test('ids, key order, _meta and ignored paths do not count, and all else does', async () => {
  const user = new User().cassette(
    call('find', { q: 'x', since: 1, rows: [{ id: 1, v: 'a' }] }, 'found'),
    call('other', { since: 1 }, 'other'),
    exchange('resources/read', { uri: 'a://1' }, said('read')),
    '{"t":0,"from":"client","frame":{"id":"n","method":"n","params":{"n":9007199254740993}}}',
    '{"t":0,"from":"server","frame":{"id":"n","result":{"n":18446744073709551615}}}',
  )
  const replay = user.replay('--ignore', 'find:/since', '--ignore', '/rows/*/id')
  const pathsOf = async answer => (await answer).error.data.paths
  assert.deepEqual(await pathsOf(replay.call('other', { since: 2 })), ['/since'])
  assert.deepEqual(await pathsOf(replay.call('other', { since: '1' })), ['/since'])
  assert.deepEqual(await pathsOf(replay.call('find', { q: 'x', rows: [{ v: 'b' }], more: null })), [
    '/rows/0/v',
    '/more',
  ])
  assert.deepEqual(await pathsOf(replay.request('resources/read', { uri: 'a://2' })), ['/uri'])
  assert.deepEqual(await pathsOf(replay.request('tools/call', { name: 'other', arguments: { since: 1 }, task: {} })), [
    '/../task',
  ])
  assert.deepEqual(await pathsOf(replay.request('n', { n: 9007199254740992 })), ['/n'])
  const params = { _meta: { traceparent: 'x' }, arguments: { rows: [{ v: 'a', id: 7 }], q: 'x' }, name: 'find' }
  assert.equal(textOf(await replay.request('tools/call', params)), 'found')
  replay.send('{"id":"mine","method":"n","params":{"n":9007199254740993}}')
  await replay.close()
  assert.equal(replay.lines.at(-1), '{"id":"mine","result":{"n":18446744073709551615}}')
})

test('repeats keep their order and run out, unless repeats are allowed; ping and lists never do', async () => {
  const user = new User().cassette(
    call('count', {}, '1'),
    call('count', undefined, '2'),
    exchange('tools/list', {}, { tools: [] }),
  )
  const replay = user.replay()
  assert.deepEqual(await textsOf(replay, ['count'], ['count', {}]), ['1', '2'])
  assert.match((await replay.call('count')).error.message, /recorded 2 times, last on line 4, and is used up/)
  for (const method of ['ping', 'tools/list', 'tools/list']) assert.ok((await replay.request(method)).result)
  await replay.close()
  const repeating = user.replay('--allow-repeats')
  assert.deepEqual(await textsOf(repeating, ['count'], ['count'], ['count']), ['1', '2', '2'])
  assert.equal(await repeating.close(), 0)
})

async function listAll(wire, mostPages = 10) {
  const names = []
  for (let cursor, page = 0; page < mostPages; page++) {
    const { result, error } = await wire.request('tools/list', { cursor })
    if (error) return [...names, error.message]
    names.push(...result.tools.map(({ name }) => name))
    if (!(cursor = result.nextCursor)) break
  }
  return names
}

test('three tools at two a page are listed once, and a repeated cursor ends with an error', async () => {
  const tools = ['a', 'b', 'c'].map(name => ({ name, description: 'A tool.', inputSchema: { type: 'object' } }))
  const [user, looping] = [new User(), new User()]
  assert.deepEqual(await user.record(listAll, { plan: { tools, pageSize: 2 } }), ['a', 'b', 'c'])
  const replay = user.replay()
  assert.deepEqual(
    [await listAll(replay), await listAll(replay)],
    [
      ['a', 'b', 'c'],
      ['a', 'b', 'c'],
    ],
  )
  assert.equal(await replay.close(), 0)
  assert.equal((await user.json('check', '--', ...user.server({ tools, pageSize: 2 }))).tools, 3)

  const plan = { tools, pageSize: 2, repeatsCursor: true }
  await looping.record(wire => listAll(wire, 2), { plan })
  const loop = looping.replay()
  assert.match((await listAll(loop)).join(), /^a,b,c,Replay miss: tools\/list repeats the cursor/)
  assert.equal(await loop.close(), 1)
  await assertRefused(user.mcp('snapshot', 's.json', '--', ...user.server(plan)), /repeats a cursor on page 2/)
  await assertRefused(user.mcp('check', '--cassette', looping.tape), /repeats a cursor/)
})

const asking = (id, name) => [
  client({ id, method: 'tools/call', params: { name, _meta: { progressToken: 'old' } } }),
  server({ method: 'notifications/progress', params: { progressToken: 'old', progress: 1 } }),
  server({ method: 'notifications/message', params: { data: name } }),
  server({ id: 0, method: 'elicitation/create', params: { message: 'Sure?' } }),
  client({ id: 0, result: { action: 'accept' } }),
  server({ id, result: said(`${name} done`) }),
  server({ method: 'notifications/tools/list_changed' }),
]

test("progress takes the caller's token, a server's request is awaited, and another reply is a miss", async () => {
  const replay = new User().cassette(asking(0, 'first'), asking(1, 'second')).replay()
  const first = replay.request('tools/call', { name: 'first', _meta: { progressToken: 'new' } })
  const second = replay.call('second')
  await until(() => replay.lines.length === 5)
  await replay.request('ping')
  const [progress, ...rest] = replay.messages
  assert.deepEqual(progress.params, { progressToken: 'new', progress: 1 })
  assert.deepEqual(
    rest.map(({ method }) => method?.split('/')[1]),
    ['message', 'create', 'message', 'create', undefined],
  )
  assert.notEqual(rest[1].id, rest[3].id)
  replay.send({ id: rest[3].id, result: { action: 'decline' } })
  assert.deepEqual((await second).error.data.paths, ['/reply/action'])
  replay.send({ id: rest[1].id, result: { action: 'accept' } })
  assert.equal(textOf(await first), 'first done')
  await replay.close()
  assert.equal(replay.messages.at(-1).method, 'notifications/tools/list_changed')
})

test('a withdrawn call stays silent, a batch gets a batch, and bad input gets an error', async () => {
  const replay = new User()
    .cassette(
      client({ id: 'slow', method: 'tools/call', params: { name: 'slow' } }),
      client({ method: 'notifications/cancelled', params: { requestId: 'slow' } }),
      asking('a', 'asks'),
      call('sum', {}, '0'),
    )
    .replay()
  replay.send({ id: 'x', method: 'tools/call', params: { name: 'slow' } })
  replay.send(
    '[{"id":1,"method":"ping"},{"method":"notifications/odd"},{"id":2,"method":"tools/call","params":{"name":"sum"}}]',
  )
  await until(() => replay.lines.length === 1)
  replay.send('{"id":')
  replay.send({ id: 'y', method: 'tools/call', params: { name: 'asks' } })
  assert.equal(await replay.close(), 0, 'it does not wait for a reply that cannot come')
  assert.equal(replay.stderr, '')
  const [batch, refusal, ...rest] = replay.messages
  assert.deepEqual([batch.map(({ id }) => id), refusal.error.code], [[1, 2], -32700])
  assert.ok(rest.every(({ method }) => method))
})

test('recorded timing pauses, and a withdrawal ends the pause', async () => {
  const hour = 3_600_000
  const user = new User().cassette(
    client({ id: 1, method: 'wait' }),
    server({ id: 1, result: {} }, hour),
    server({ method: 'later' }, 1000 * hour),
  )
  const atOnce = user.replay()
  assert.ok((await atOnce.request('wait')).result)
  await atOnce.close()
  const faster = user.replay('--speed', String(hour / 300))
  await faster.request('ping')
  const began = performance.now()
  await faster.request('wait')
  assert.ok(performance.now() - began > 280)
  await faster.close()
  const recorded = user.replay('--timing', 'recorded')
  recorded.send({ id: 'w', method: 'wait' })
  recorded.send({ method: 'notifications/cancelled', params: { requestId: 'w' } })
  assert.deepEqual([await recorded.close(), recorded.lines], [0, []])
})

test('faults are injected, and leave the recording for the next try', async () => {
  const user = new User().cassette(call('a', {}, 'A'))
  const faults = ['a#1=error', 'a#2=timeout', 'a#3=garbage', 'a#4=delay:20', 'ping=disconnect']
  const replay = user.replay(...faults.flatMap(fault => ['--fault', fault]))
  assert.equal((await replay.call('a')).error.message, 'Injected fault')
  const unanswered = [replay.call('a'), replay.call('a')]
  assert.equal(textOf(await replay.call('a')), 'A')
  assert.deepEqual(await Promise.all([...unanswered, replay.request('ping')]), [undefined, undefined, undefined])
  assert.throws(() => JSON.parse(replay.lines[1]))
  await assertRefused(user.mcp('replay', user.tape, '--fault', 'a=explode'), /--fault a=explode: expected/)
})

test('--require-all fails on what went unplayed, and --max-age on an old cassette', async () => {
  const user = new User().cassette(call('a', {}, 'A'), call('b', {}, 'B'))
  const replay = user.replay('--require-all')
  await replay.call('a')
  assert.equal(await replay.close(), 1)
  assert.match(replay.stderr, /never asked for: tools\/call b, on line 4/)
  await assertRefused(user.mcp('replay', user.tape, '--max-age', '0'), /dates from 2026-01-01.*past --max-age/)
})

test('passthrough needs both the flag and the command, and stdio', async () => {
  const user = new User().cassette()
  const replay = (...args) => user.mcp('replay', user.tape, ...args)
  await assertRefused(replay('--on-miss', 'passthrough'), /needs both/)
  await assertRefused(replay('--', ...user.server()), /needs both/)
  await assertRefused(replay('--on-miss', 'passthrough', '--listen', '0', '--', ...user.server()), /stdio only/)
  await assertRefused(replay('--ignore', 'since'), /expected a JSON pointer/)
  assert.deepEqual(user.noted(), [])
})

test('passthrough starts at the first miss and appends; neither it nor prune stores a token', async () => {
  const user = new User()
  const token = madeUpToken()
  await user.record(async wire => [await wire.call('sum', { a: 1 }), await wire.call('count')])
  const replay = await user.replay('--on-miss', 'passthrough', '--', ...user.server({ log: `key ${token}` })).hello()
  assert.equal(textOf(await replay.call('sum', { a: 1 })), '1')
  assert.equal(user.pids().length, 1, 'only the recorded server has run so far')
  assert.equal(textOf(await replay.call('echo', { token })), `You said ${token}`)
  void replay.call('hang')
  await until(() => user.noted().includes('tools/call hang'))
  await replay.close()
  assert.match(replay.stderr, /this really runs /)
  assert.ok(!user.pids().some(isAlive))
  assert.ok(!(user.text() + replay.stderr).includes(token))

  const pasted = madeUpToken()
  user.write({ [user.tape]: user.text().replace('"text":"1"', `"text":"${pasted}"`) })
  assert.match((await user.mcp('prune', user.tape, '--tool', 'count', '--damaged')).stdout, /Dropped 2 recordings/)
  assert.ok(!user.text().includes(token) && !user.text().includes(pasted))
  const offline = await user.replay().hello()
  assert.match(textOf(await offline.call('echo', { token })), /You said \[redacted:/)
  assert.deepEqual([await offline.close(), offline.stderr], [0, ''])
})

test('a damaged cassette is reported by line, what is whole plays, and a lost answer is a miss', async () => {
  const [lost] = call('lost', {}, '')
  const user = new User().cassette(call('a', {}, 'A'), lost, '{"t":0,"from":"ser', call('b', {}, 'B'))
  const replay = user.replay()
  assert.deepEqual(await textsOf(replay, ['b'], ['a']), ['B', 'A'])
  assert.match((await replay.call('lost')).error.message, /on line 4, but the cassette is cut off or damaged/)
  await replay.close()
  assert.match(replay.stderr, /cut off at line 4: the request has no answer\n.*damaged at line 5: is not valid JSON/)
  await assertRefused(user.mcp('replay', 'none'), /There is no cassette \.stakeout.cassettes.none\.jsonl/)
})
