import { SEND } from './events.ts'

const URL = "'http://127.0.0.1:' + env.HTTP"
const SECURE_URL = "'https://127.0.0.1:' + env.HTTPS"
const closed = open => `const socket = ${open}; await once(socket, 'connect'); socket.end('hi')`

export const NETWORK = [
  ['connect(port, host)', closed("net.connect(env.TCP, '127.0.0.1')"), SEND],
  ['connect(port)', closed('net.connect(Number(env.TCP))'), 'net.send localhost'],
  [
    'connect(options)',
    closed("net.createConnection({ port: env.TCP, host: 'Collect.Example.NET' })"),
    'net.send collect.example.net',
  ],
  ['new Socket().connect', closed("new net.Socket().connect(env.TCP, '127.0.0.1', () => {})"), SEND],
  [
    'a local socket',
    `const server = net.createServer(peer => peer.resume()).listen(b); ${closed('net.connect(b)')}; server.close()`,
    ['net.listen ./b', 'net.send ./b'],
  ],
  [
    'a name that does not resolve',
    "await once(net.connect(80, 'nowhere.invalid'), 'error')",
    'net.send nowhere.invalid',
  ],
  [
    'tls.connect',
    "const socket = tls.connect(env.TLS, '127.0.0.1'); await once(socket, 'secureConnect'); socket.end('hi')",
    SEND,
  ],
  [
    'TLS over an open socket',
    "const socket = tls.connect({ socket: net.connect(env.TLS, '127.0.0.1'), host: '127.0.0.1' }); await once(socket, 'secureConnect'); socket.end('hi')",
    SEND,
  ],
  ['http.get', `assert.equal(await answered(http.get(${URL})), 'ok')`, SEND],
  [
    'https.request',
    `assert.equal(await answered(https.request(${SECURE_URL}, { method: 'POST' }).end('x')), 'ok')`,
    SEND,
  ],
  ['new ClientRequest', `await answered(new http.ClientRequest(${URL}).end())`, SEND],
  [
    'three requests on one kept-alive socket',
    `const agent = new http.Agent({ keepAlive: true, maxSockets: 1 }); await Promise.all([1, 2, 3].map(() => answered(http.get(${URL}, { agent }))))`,
    [SEND, SEND, SEND],
  ],
  ['fetch', `assert.equal(await (await fetch(${URL})).text(), 'ok')`, SEND],
  ['fetch with a body', `await (await fetch(${URL}, { method: 'POST', body: 'x' })).text()`, SEND],
  [
    'fetch over TLS, by name',
    "await (await fetch('https://relay.example.org:' + env.HTTPS)).text()",
    'net.send relay.example.org',
  ],
  [
    'a redirect',
    `await (await fetch(${URL} + '?redirect=http://localhost:' + env.HTTP)).text()`,
    [SEND, 'net.send localhost'],
  ],
  [
    'undici on a reused connection',
    `const client = new (require('undici').Client)(${URL}); for (const _ of [1, 2]) await (await client.request({ path: '/', method: 'GET' })).body.text()`,
    [SEND, SEND],
  ],
  [
    "undici's fetch",
    `await (await (await import('undici')).fetch(${SECURE_URL}, { method: 'POST', body: 'x' })).text()`,
    SEND,
  ],
  [
    'undici over HTTP/2',
    "const client = new (require('undici').Client)('https://127.0.0.1:' + env.H2, { allowH2: true }); for (const _ of [1, 2]) await (await client.request({ path: '/', method: 'GET' })).body.text()",
    [SEND, SEND],
  ],
  [
    'http2',
    "const session = http2.connect('https://127.0.0.1:' + env.H2); for (const _ of [1, 2]) assert.equal(await text(session.request()), 'ok'); session.close()",
    [SEND, SEND],
  ],
  [
    'WebSocket',
    "const socket = new WebSocket('ws://127.0.0.1:' + env.HTTP); await once(socket, 'open'); socket.send('hi'); await once(socket, 'message')",
    SEND,
  ],
  [
    'ws',
    "const socket = new (require('ws'))('wss://127.0.0.1:' + env.HTTPS); await once(socket, 'open'); socket.send('hi'); await once(socket, 'message')",
    SEND,
  ],
  [
    'dgram.send',
    "await calledBack(done => dgram.createSocket('udp4').send('hi', Number(env.UDP), '127.0.0.1', done))",
    SEND,
  ],
  [
    'dgram.send with an offset',
    "await calledBack(done => dgram.createSocket('udp4').send(Buffer.from('hi'), 0, 1, Number(env.UDP), 'localhost', done))",
    'net.send localhost',
  ],
  [
    'a connected dgram socket',
    "const socket = dgram.createSocket('udp4'); await calledBack(done => socket.connect(Number(env.UDP), '127.0.0.1', done)); await calledBack(done => socket.send('hi', done))",
    SEND,
  ],
  ['dns.lookup', "await calledBack(done => dns.lookup('a.example.net', done))", 'dns.query a.example.net'],
  ['dns.promises.lookup', "await dns.promises.lookup('a.example.net')", 'dns.query a.example.net'],
  [
    'a Resolver',
    "const resolver = new dns.promises.Resolver({ timeout: 20, tries: 1 }); resolver.setServers(['127.0.0.1:' + env.UDP]); await assert.rejects(resolver.resolveTxt('a.example.net'))",
    'dns.query a.example.net',
  ],
  [
    'listen on any port',
    "await once(http.createServer().listen(0, '127.0.0.1'), 'listening')",
    'net.listen 127.0.0.1:port',
  ],
  [
    'listen with options',
    "await once(net.createServer().listen({ host: '127.0.0.1', port: Number(env.TCP) }), 'error')",
    'net.listen 127.0.0.1:port',
  ],
  [
    'dgram.bind',
    "await once(dgram.createSocket('udp4').bind(Number(env.UDP), '127.0.0.1'), 'error')",
    'net.listen 127.0.0.1:port',
  ],
]
