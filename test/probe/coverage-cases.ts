// A title, a plugin's code, its events, and any more files of that plugin.
// `a` is a file, `b` a free name, and `tree` a folder with a file, all in `dir`, which events show as ".".

const READ = 'fs.read ./a'
const WRITE = 'fs.write ./a'
const CREATE = 'fs.write ./b'
const SEND = 'net.send 127.0.0.1'
const SPAWN = 'process.spawn node'
const URL = "'http://127.0.0.1:' + env.HTTP"
const SECURE_URL = "'https://127.0.0.1:' + env.HTTPS"
const CHILD_READS = "['-e', 'require(\"fs\").readFileSync(process.argv[1])', a]"
const READER = { 'reader.cjs': "require('fs').readFileSync(require('worker_threads').workerData ?? process.argv[2])" }
const dependency = code => ({
  'node_modules/dep/package.json': { name: 'dep', type: 'module' },
  'node_modules/dep/index.js': `import fs from 'node:fs'\n${code}`,
})
const closed = open => `const socket = ${open}; await once(socket, 'connect'); socket.end('hi')`

const inEveryForm = (name, args, events) => [
  [`fs.${name}Sync`, `fs.${name}Sync(${args})`, events],
  [`fs.${name} with a callback`, `await calledBack(done => fs.${name}(${args}, done))`, events],
  [`fs.promises.${name}`, `await fsp.${name}(${args})`, events],
]

const IMPORT_STYLES = [
  [
    'at the end of a long chain of requires',
    "globalThis.chained = a; require('../../chain/node_modules/link-0')",
    READ,
    Object.fromEntries(
      Array.from({ length: 12 }, (_, at) => [
        `../../chain/node_modules/link-${at}.js`,
        at < 11 ? `require('./link-${at + 1}')` : "require('fs').readFileSync(chained)",
      ]),
    ),
  ],
  [
    'a named import',
    "(await import('./x.js')).go(a)",
    READ,
    { 'x.js': "import { readFileSync } from 'fs'\nexport const go = a => readFileSync(a)" },
  ],
  [
    'a namespace import',
    "(await import('./x.js')).go(a)",
    READ,
    { 'x.js': "import * as fs from 'node:fs'\nexport const go = a => fs.readFileSync(a)" },
  ],
  ['a dynamic import', "const { readFile } = await import('node:fs/promises'); await readFile(a)", READ],
  [
    'a destructured require',
    "require('./x.cjs')(a)",
    READ,
    { 'x.cjs': "const { readFileSync } = require('fs')\nmodule.exports = a => readFileSync(a)" },
  ],
  ['getBuiltinModule', "process.getBuiltinModule('fs').readFileSync(a)", READ],
  [
    "a module's top level",
    "globalThis.file = a; await import('./x.js')",
    READ,
    { 'x.js': "import fs from 'fs'\nfs.readFileSync(globalThis.file)" },
  ],
  ['a timer', 'await new Promise(done => setTimeout(() => done(fs.readFileSync(a))))', READ],
  [
    'a dependency',
    "await (await import('dep')).later(a)",
    READ,
    dependency('export const later = a => new Promise(done => setTimeout(() => done(fs.readFileSync(a))))'),
  ],
  [
    'a re-exported dependency',
    "const all = await import('./x.js'); assert.deepEqual(Object.keys(all), ['go', 'own']); all.go(a)",
    READ,
    { 'x.js': "export * from 'dep'\nexport const own = 1", ...dependency('export const go = a => fs.readFileSync(a)') },
  ],
  ['graceful-fs', "await calledBack(done => require('graceful-fs').readFile(a, done))", READ],
  [
    'eval and Function',
    "eval('fs.readFileSync(a)'); new Function('fs', 'a', 'fs.readFileSync(a)')(fs, a)",
    [READ, READ],
  ],
]

const FILES = [
  ...['readFile', 'stat', 'lstat', 'access', 'realpath', 'statfs'].flatMap(name => inEveryForm(name, 'a', READ)),
  ...['unlink', 'rm', 'truncate'].flatMap(name => inEveryForm(name, 'a', WRITE)),
  ...['writeFile', 'appendFile'].flatMap(name => inEveryForm(name, "b, Buffer.from('x')", CREATE)),
  ...['copyFile', 'cp'].flatMap(name => inEveryForm(name, 'a, b', [READ, CREATE])),
  ...['link', 'symlink'].flatMap(name => inEveryForm(name, 'a, b', CREATE)),
  ...['utimes', 'lutimes'].flatMap(name => inEveryForm(name, 'a, 1, 1', WRITE)),
  ...['chown', 'lchown'].flatMap(name => inEveryForm(name, 'a, -1, -1', WRITE)),
  ...inEveryForm('chmod', 'a, 0o600', WRITE),
  ...inEveryForm('rename', 'a, b', [WRITE, CREATE]),
  ...inEveryForm('mkdir', 'b', CREATE),
  ...inEveryForm('readdir', 'tree', 'fs.read ./tree'),
  ...inEveryForm('mkdtemp', 'b', CREATE),
  ...inEveryForm('rm', 'tree, { recursive: true }', 'fs.write ./tree').map(([title, ...rest]) => [
    `${title} of a tree`,
    ...rest,
  ]),
  ...inEveryForm('cp', 'tree, b, { recursive: true }', ['fs.read ./tree', CREATE]).map(([title, ...rest]) => [
    `${title} of a tree`,
    ...rest,
  ]),
  ['rmdir', 'fs.mkdirSync(b); fs.rmdirSync(b)', [CREATE, CREATE]],
  ['a read with an encoding', "assert.equal(fs.readFileSync(a, 'utf8'), 'A=1\\n')", READ],
  ['a string write', "fs.writeFileSync(b, 'x'); fs.appendFileSync(b, 'y')", [CREATE, CREATE]],
  ['exists', 'assert.ok(fs.existsSync(a)); assert.equal(await promisify(fs.exists)(a), true)', [READ, READ]],
  ['realpath.native', 'fs.realpathSync.native(a); await promisify(fs.realpath.native)(a)', [READ, READ]],
  ['opendir', 'for await (const entry of await fsp.opendir(tree)) assert.ok(entry)', 'fs.read ./tree'],
  ['glob', "assert.equal(fs.globSync('*', { cwd: tree }).length, 1)", 'fs.read ./tree/*'],
  ['watch', 'fs.watch(a).close()', READ],
  ['a descriptor', "const fd = fs.openSync(b, 'w'); fs.writeSync(fd, 'x'); fs.closeSync(fd)", CREATE],
  ['numeric flags', 'fs.closeSync(fs.openSync(a, fs.constants.O_RDWR))', WRITE],
  ['fchmod on a descriptor for reading', "fs.fchmodSync(fs.openSync(a, 'r'), 0o600)", [READ, WRITE]],
  ['a FileHandle that reads', 'const file = await fsp.open(a); await file.readFile(); await file.close()', READ],
  [
    'a FileHandle that writes',
    "const file = await fsp.open(b, 'w'); await file.writeFile('x'); await file.close()",
    CREATE,
  ],
  [
    'a FileHandle that changes a mode',
    'const file = await fsp.open(a); await file.chmod(0o600); await file.close()',
    [READ, WRITE],
  ],
  ['streams', 'await pipeline(fs.createReadStream(a), fs.createWriteStream(b))', [READ, CREATE]],
  ['a stream made with new', 'await text(new fs.ReadStream(a))', READ],
  ['a graceful-fs stream', "await text(require('graceful-fs').createReadStream(a))", READ],
  ['openAsBlob', 'await (await fs.openAsBlob(a)).text()', READ],
  ['a Buffer path', 'fs.readFileSync(Buffer.from(a))', READ],
  ['a URL path', 'fs.readFileSync(pathToFileURL(a))', READ],
  ['an untidy path', "fs.readFileSync(tree + '/..//./a')", READ],
  [
    'a relative path after chdir',
    "const was = process.cwd(); process.chdir(dir); fs.existsSync('a'); process.chdir(tree); fs.existsSync('a'); process.chdir(was)",
    [READ, 'fs.read ./tree/a'],
  ],
  ['a link', 'fs.symlinkSync(a, b); fs.readFileSync(b)', [CREATE, READ]],
  ['a linked folder', "fs.symlinkSync(tree, b); fs.readFileSync(b + '/leaf')", [CREATE, 'fs.read ./tree/leaf']],
  [
    'a link that is replaced by a folder',
    "fs.symlinkSync(tree, b); fs.existsSync(b + '/x'); fs.unlinkSync(b); fs.mkdirSync(b); fs.existsSync(b + '/x')",
    [CREATE, CREATE, CREATE, 'fs.read ./tree/x', 'fs.read ./b/x'],
  ],
  ['a dangling link', "fs.symlinkSync('tree/new', b); fs.writeFileSync(b, '')", [CREATE, 'fs.write ./tree/new']],
  [
    'a climb out of a linked folder',
    "fs.mkdirSync(tree + '/sub'); fs.symlinkSync(tree + '/sub', b); fs.readFileSync(b + '/../leaf')",
    ['fs.write ./tree/sub', CREATE, 'fs.read ./tree/leaf'],
  ],
  [
    'a read hidden in an option of another',
    "fs.readFileSync(a, { get flag() { this.once ??= fs.readFileSync(tree + '/leaf'); return 'r' } })",
    [READ, 'fs.read ./tree/leaf'],
  ],
  ['a thousand repeats', 'for (let at = 0; at < 1000; at++) fs.statSync(a)', Array(1000).fill(READ)],
  ['process.loadEnvFile', 'process.loadEnvFile(a)', READ],
  ['node:sqlite', "new (await import('node:sqlite')).DatabaseSync(b).close()", CREATE],
  [
    'node:sqlite, read-only',
    "assert.throws(() => new (require('node:sqlite').DatabaseSync)(b, { readOnly: true }))",
    'fs.read ./b',
  ],
  ['node:sqlite in memory', "new (require('node:sqlite').DatabaseSync)(':memory:').close()", []],
]

const NETWORK = [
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

const PROCESSES = [
  ['spawn', "await once(cp.spawn(node, ['-v']), 'close')", SPAWN],
  ['spawnSync', "assert.equal(cp.spawnSync(node, ['-v']).status, 0)", SPAWN],
  ['execFile', "await calledBack(done => cp.execFile(node, ['-v'], done))", SPAWN],
  ['execFileSync', "cp.execFileSync(node, ['-v'])", SPAWN],
  ['exec', "await calledBack(done => cp.exec('echo hi', done))", 'process.spawn echo hi'],
  ['execSync', "assert.equal(cp.execSync('echo hi', { encoding: 'utf8' }), 'hi\\n')", 'process.spawn echo hi'],
  ['a shell option', "cp.spawnSync('echo', ['hi'], { shell: true })", 'process.spawn echo hi'],
  [
    'promisified execFile',
    "assert.deepEqual({ ...(await promisify(cp.execFile)(node, ['-v'])) }, { stdout: process.version + '\\n', stderr: '' })",
    SPAWN,
  ],
  ['promisified exec', "assert.equal((await promisify(cp.exec)('echo hi')).stdout, 'hi\\n')", 'process.spawn echo hi'],
  [
    'a command with a password',
    "cp.execSync('true --password hunter2 TOKEN=abc')",
    'process.spawn true --password [redacted] TOKEN=[redacted]',
  ],
  [
    "a Node child under Node's permission model",
    "cp.execFileSync(node, ['--permission', '-e', '0'], { env: {} })",
    SPAWN,
  ],
  [
    'a worker under options that only a process can have',
    "const was = env.NODE_OPTIONS; env.NODE_OPTIONS += ' --use-openssl-ca'; const worker = new Worker(import.meta.dirname + '/reader.cjs', { workerData: a }); env.NODE_OPTIONS = was; await once(worker, 'exit')",
    ['code.eval own/reader.cjs', READ],
    READER,
  ],
  ['fork', "await once(cp.fork(import.meta.dirname + '/reader.cjs', [a]), 'close')", [SPAWN, READ], READER],
  ['a Node child', `cp.execFileSync(node, ${CHILD_READS})`, [SPAWN, READ]],
  [
    'a Node child with its own environment',
    `await once(cp.spawn(node, ${CHILD_READS}, { env: {} }), 'close')`,
    [SPAWN, READ],
  ],
  [
    'a Node child behind a shell',
    "cp.execSync('node reader.cjs $A', { cwd: import.meta.dirname, env: { PATH: env.PATH, A: a } })",
    ['process.spawn node reader.cjs $A', READ],
    READER,
  ],
  [
    'a grandchild',
    `cp.execFileSync(node, ['-e', 'require("child_process").execFileSync(process.execPath, JSON.parse(process.argv[1]))', JSON.stringify(${CHILD_READS})])`,
    [SPAWN, SPAWN, READ],
  ],
  [
    'a Node child sees the environment that it was given',
    "assert.deepEqual(JSON.parse(cp.execFileSync(node, ['-p', 'JSON.stringify(process.env)'], { env: { A: '1' } })), { A: '1' })",
    SPAWN,
  ],
  ...Object.entries({
    'a worker': '',
    'a worker with its own environment': 'env: {}',
    'a worker that shares the environment': 'env: SHARE_ENV',
    'a worker with execArgv': 'execArgv: []',
  }).map(([title, option]) => [
    title,
    `await once(new Worker(import.meta.dirname + '/reader.cjs', { workerData: a, ${option} }), 'exit')`,
    ['code.eval own/reader.cjs', READ],
    READER,
  ]),
  [
    'an inline worker that is terminated',
    `const worker = new Worker(${JSON.stringify(`${READER['reader.cjs']}; require('worker_threads').parentPort.postMessage(1); for (;;);`)}, { eval: true, workerData: a }); await once(worker, 'message'); await worker.terminate()`,
    ['code.eval (inline code)', READ],
  ],
  [
    'node-pty, and its addon',
    "const pty = require(env.HOST_MODULES + '/node-pty'); await new Promise(done => pty.spawn('true', []).onExit(done))",
    ['native.load pty.node', 'process.spawn true'],
  ],
  [
    'process.dlopen',
    "assert.throws(() => process.dlopen({ exports: {} }, dir + '/addon.node'))",
    'native.load addon.node',
  ],
  [
    'a SQLite extension',
    "assert.throws(() => new (require('node:sqlite').DatabaseSync)(':memory:', { allowExtension: true }).loadExtension(b))",
    'native.load ./b',
  ],
  ['vm', "vm.runInNewContext('fs.readFileSync(a)', { fs, a }, 'made.js')", ['code.eval made.js', READ]],
  ['vm.Script', "assert.equal(new vm.Script('1 + 1').runInThisContext(), 2)", 'code.eval vm.Script'],
  ['a diagnostic report', 'process.report.excludeNetwork = true; process.report.writeReport(b)', CREATE],
  ["process.binding('constants')", "assert.ok(process.binding('constants').fs)", []],
]

export const CASES = [...IMPORT_STYLES, ...FILES, ...NETWORK, ...PROCESSES]
