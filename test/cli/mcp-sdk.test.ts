// The official client and the reference server, live, through the recorder, and from the cassette.
import assert from 'node:assert/strict'
import { get } from 'node:http'
import { before, test } from 'node:test'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import * as types from '@modelcontextprotocol/sdk/types.js'
import { httpServer } from '../replay/http-server.ts'
import { assertRefused, call, EVERYTHING, GREETING, PLACEHOLDERS, said, textOf, User } from '../replay/support.ts'
import { madeUp, until } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'

const stdio = (user, [command, ...args]) =>
  new StdioClientTransport({ command, args, cwd: user.work, env: user.env, stderr: 'ignore' })
const http = (url, headers?) => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })

async function connected(transport, use) {
  const client = new Client({ name: madeUp(), version: '1' })
  await client.connect(transport)
  try {
    return await use(client)
  } finally {
    await client.close()
  }
}

/** All that a client sees in one session. */
async function tour(transport) {
  const seen = { progress: [], asked: [] }
  const client = new Client({ name: madeUp(), version: '1' }, { capabilities: { sampling: {}, elicitation: {} } })
  client.setRequestHandler(types.CreateMessageRequestSchema, ({ params }) => {
    seen.asked.push(params)
    return { role: 'assistant', model: 'none', content: { type: 'text', text: 'A sample.' } }
  })
  client.setRequestHandler(types.ElicitRequestSchema, ({ params }) => (seen.asked.push(params), { action: 'decline' }))
  await client.connect(transport)
  const use = (name, args = {}, options?) => client.callTool({ name, arguments: args }, undefined, options)
  const { resources } = await client.listResources()
  const results = [
    client.getServerVersion(),
    client.getInstructions(),
    resources,
    await client.listTools(),
    await client.listPrompts(),
    await client.listResourceTemplates(),
    await client.ping(),
    await client.setLoggingLevel('error'),
    await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    ...(await Promise.all(resources.map(({ uri }) => client.readResource({ uri })))),
    ...(await Promise.all([use('echo', { message: 'héllo 👋' }), use('get-sum', { a: 1, b: 2.5 })])),
    await use('get-tiny-image'),
    await use('get-structured-content', { location: 'Chicago' }),
    await use('get-sum', { a: 'wrong' }),
    await use('trigger-sampling-request', { prompt: 'Say something.' }),
    await use('trigger-elicitation-request'),
    await client.readResource({ uri: 'demo://none' }).catch(({ code, message }) => ({ code, message })),
    await use(
      'trigger-long-running-operation',
      { duration: 0.6, steps: 3 },
      { onprogress: step => seen.progress.push(step) },
    ),
  ]
  await client.close()
  return { results, asked: seen.asked, progress: seen.progress }
}

/** The SDK can lose a live server's last progress, which comes right before the answer. */
function assertSameTour(actual, expected) {
  assert.deepEqual(
    { ...actual, progress: actual.progress.slice(0, 1) },
    { ...expected, progress: [{ progress: 1, total: 3 }] },
  )
}

let live
before(async () => {
  live = await tour(stdio(new User(), EVERYTHING))
  assert.equal(live.asked.length, 2)
})

test('stdio: equal results live, recorded and replayed, on either transport, and verify agrees', async () => {
  const user = new User()
  assertSameTour(await tour(stdio(user, user.command('record', user.tape, '--', ...EVERYTHING))), live)
  assertSameTour(await tour(stdio(user, user.command('replay', user.tape))), live)
  const replay = await user.listening('replay', user.tape, '--require-all')
  const replayed = await tour(http(replay.url))
  assertSameTour(replayed, live)
  assert.equal(replayed.progress.length, 3)
  assert.deepEqual(await replay.stop(), { code: 0, signal: null, stdout: `${replay.url}\n`, stderr: '' })
  await assert.rejects(fetch(replay.url), 'the listener is closed')

  const { code, results, stderr } = await user.json('verify', user.tape, '--', ...EVERYTHING)
  assert.deepEqual(
    results.filter(({ status }) => status !== 'match'),
    [],
  )
  assert.ok(results.length > 20)
  assert.equal(code, 0, stderr)
})

test('HTTP: equal results through the proxy, through the stdio bridge, and replayed from each', async t => {
  const upstream = await httpServer()
  t.after(upstream.close)
  const [proxied, bridged] = [new User(), new User()]
  const proxy = await proxied.listening('record', proxied.tape, '--url', upstream.url)
  assertSameTour(await tour(http(proxy.url)), live)
  assert.equal((await proxy.stop()).code, 0)
  assertSameTour(await tour(stdio(bridged, bridged.command('record', bridged.tape, '--url', upstream.url))), live)
  assert.equal(upstream.requests.at(-1).method, 'DELETE', 'the bridge ends its session')
  assert.equal((await proxied.mcp('verify', proxied.tape, '--url', upstream.url)).code, 0)

  const contacts = upstream.requests.length
  const replay = await proxied.listening('replay', proxied.tape)
  assertSameTour(await tour(http(replay.url)), live)
  assert.equal((await replay.stop()).code, 0)
  assertSameTour(await tour(stdio(bridged, bridged.command('replay', bridged.tape))), live)
  assert.equal(upstream.requests.length, contacts)
})

function smallServer() {
  const server = new McpServer({ name: 'small', version: '1' })
  server.registerTool('whoami', { description: 'Quotes the request.' }, ({ requestInfo: { headers, url } }) =>
    said(`${headers.authorization?.slice(7)} ${headers['x-tenant']} ${url}`),
  )
  server.registerTool('resumed', { description: 'Drops its stream.' }, async ({ closeSSEStream }) => {
    closeSSEStream()
    await new Promise(resolve => setTimeout(resolve, 100))
    return said('after the break')
  })
  server.registerTool('grow', { description: 'Adds a tool.' }, () => {
    setTimeout(() => server.registerTool('late', { description: 'Came late.' }, () => said('')), 100)
    return said('soon')
  })
  return { server }
}

test('HTTP: headers and a URL reach the server, and none of their secrets reaches the cassette', async t => {
  const upstream = await httpServer({ make: smallServer, json: true, stateless: true })
  t.after(upstream.close)
  const user = new User()
  const [bearer, tenant, inPath, inQuery, plain] = [
    madeUp('a1'),
    madeUp('a1'),
    madeUp('a1'),
    madeUp('a1'),
    'plain-value',
  ]
  user.env.TENANT = tenant
  const url = `${upstream.url}/${inPath}?key=${inQuery}`
  const proxy = await user.listening('record', user.tape, '--url', url, '--header', 'X-Tenant: ${TENANT}')
  const whoami = () =>
    connected(http(proxy.url, { authorization: `Bearer ${bearer}`, 'x-note': plain }), client =>
      client.callTool({ name: 'whoami' }),
    )
  // Two clients with no sessions use the same ids at the same time.
  for (const result of await Promise.all([whoami(), whoami()]))
    assert.equal(textOf(result), `${bearer} ${tenant} ${url}`)
  const { stderr } = await proxy.stop()
  assert.match(stderr, /this really contacts http/)
  for (const value of [bearer, tenant, inPath, inQuery, plain]) assert.ok(!(user.text() + stderr).includes(value))
  const { exchanges, problems } = await user.json('show', user.tape)
  assert.deepEqual(problems, [])
  const answers = exchanges
    .filter(({ name }) => name === 'whoami')
    .map(({ answer }) => answer.match(PLACEHOLDERS).length)
  assert.deepEqual(answers, [4, 4])
})

test("HTTP: a resumed stream and the server's own stream are recorded and replayed", async t => {
  const upstream = await httpServer({ make: smallServer, eventStore: new InMemoryEventStore() })
  t.after(upstream.close)
  async function session(client) {
    let changed
    client.setNotificationHandler(types.ToolListChangedNotificationSchema, () => void (changed = true))
    const texts = [textOf(await client.callTool({ name: 'resumed' })), textOf(await client.callTool({ name: 'grow' }))]
    await until(() => changed, 'the notification')
    assert.deepEqual(texts, ['after the break', 'soon'])
  }
  const [proxied, bridged] = [new User(), new User()]
  const proxy = await proxied.listening('record', proxied.tape, '--url', upstream.url)
  await connected(http(proxy.url), session)
  await proxy.stop()
  await connected(stdio(bridged, bridged.command('record', bridged.tape, '--url', upstream.url)), session)
  for (const user of [proxied, bridged]) {
    const replay = await user.listening('replay', user.tape)
    await connected(http(replay.url), session)
    assert.equal((await replay.stop()).code, 0)
  }
})

test('HTTP: a refusal passes through, a redirect is not followed, and a dead server is named', async () => {
  const user = new User()
  const elsewhere = await sink()
  const answer = (request, response) =>
    response
      .writeHead(Number(request.url.slice(1)), { location: elsewhere.url(), 'www-authenticate': 'Bearer' })
      .end('No.')
  const upstream = await sink({ answer })
  const proxy = await user.listening('record', user.tape, '--url', `${upstream.url()}/401`)
  const post = () =>
    fetch(proxy.url, { method: 'POST', body: JSON.stringify({ id: 1, method: 'initialize', params: GREETING }) })
  const response = await post()
  assert.deepEqual(
    [response.status, response.headers.get('www-authenticate'), await response.text()],
    [401, 'Bearer', 'No.'],
  )
  await assertRefused(
    user.mcp('check', '--url', `${upstream.url()}/307`),
    /HTTP 307: give the URL that it redirects to/,
  )
  assert.deepEqual(elsewhere.requests, [])
  upstream.server.close().closeAllConnections()
  assert.equal((await post()).status, 502)
  await assertRefused(user.mcp('check', '--url', upstream.url()), /could not be reached: ECONNREFUSED/)
  await proxy.stop()
  assert.ok(user.lines().some(({ status, frame }) => status === 401 && frame?.error))
})

test('HTTP: the listener refuses foreign hosts and origins, bad bodies and unknown sessions, and a miss exits 1', async () => {
  const user = new User().cassette(call('sum', { a: 1 }, '1'))
  const { url, stop } = await user.listening('replay', user.tape)
  const statusWith = headers => new Promise(resolve => get(url, { headers }, ({ statusCode }) => resolve(statusCode)))
  assert.equal(await statusWith({ host: 'other.example', origin: 'http://other.example' }), 403)
  assert.equal(await statusWith({ origin: 'http://localhost.example' }), 403)
  assert.equal(await statusWith({ origin: 'null' }), 403)
  assert.equal(await statusWith({ 'mcp-session-id': 'none' }), 404)
  assert.equal(await statusWith({ 'content-length': 2 ** 30 }), 413)
  assert.equal((await fetch(url, { method: 'POST', body: '{' })).status, 400)
  const body = JSON.stringify({ id: 1, method: 'tools/call', params: { name: 'sum', arguments: { a: 2 } } })
  assert.match(await (await fetch(url, { method: 'POST', body })).text(), /Replay miss.* at \/a\./)
  await assertRefused(
    user.mcp('replay', user.tape, '--listen', new URL(url).port),
    /cannot listen on port \d+: EADDRINUSE/,
  )
  assert.equal((await stop()).code, 1)
})
