// The ways to do I/O that Node 24 lacks.

const UDP = "const socket = dgram.createSocket('udp4')"

export const NEWER = [
  ['fs.openAsBlobSync', 'await fs.openAsBlobSync(a).text()', 'fs.read ./a'],
  ['fs.mkstempSync', 'fs.closeSync(fs.mkstempSync(b).fd)', 'fs.write ./bXXXXXX'],
  ['fs.mkstemp with a callback', 'await calledBack(done => fs.mkstemp(b, done))', 'fs.write ./bXXXXXX'],
  ['fs.promises.mkstemp', 'await (await fsp.mkstemp(b)).handle.close()', 'fs.write ./bXXXXXX'],
  ['fs.Utf8Stream', "const out = new fs.Utf8Stream({ dest: b }); out.end(); await once(out, 'close')", 'fs.write ./b'],
  ['a ZIP file', 'await assert.rejects(zlib.ZipFile.open(a))', 'fs.read ./a'],
  ['zlib.zipFiles', "await text(zlib.zipFiles([[a, 'a']]))", ['fs.read ./a', 'fs.read ./a']],
  [
    'sqlite.Database',
    "const { Database, DatabaseSync } = require('node:sqlite'); assert.equal(Database, DatabaseSync); new Database(b).close()",
    'fs.write ./b',
  ],
  [
    'a key by its URL',
    "for (const key of [pathToFileURL(a), { key: pathToFileURL(a) }]) assert.throws(() => require('crypto').createPrivateKey(key))",
    ['fs.read ./a', 'fs.read ./a'],
  ],
  ['dgram.bindSync', `${UDP}; socket.bindSync({ address: '127.0.0.1' }); socket.close()`, 'net.listen 127.0.0.1:0'],
  [
    'dgram.connectSync',
    `${UDP}; socket.connectSync(Number(env.UDP), '127.0.0.1'); await calledBack(done => socket.send('hi', done))`,
    'net.send 127.0.0.1',
  ],
  [
    'listen on a bound socket',
    "await once(net.createServer().listen(new net.BoundSocket({ host: '127.0.0.1' })), 'listening')",
    'net.listen 127.0.0.1:port',
  ],
  [
    'connect from a bound socket',
    "const socket = new net.Socket({ handle: new net.BoundSocket() }); await once(socket.connect(env.TCP, '127.0.0.1'), 'connect'); socket.end()",
    'net.send 127.0.0.1',
  ],
  [
    'ffi.dlopen',
    "const { functions } = require('node:ffi').dlopen(null, { getpid: { arguments: [], return: 'int32' } }); assert.equal(functions.getpid(), process.pid)",
    'native.load node',
  ],
  [
    'ffi.DynamicLibrary',
    "const { DynamicLibrary } = await import('node:ffi'); assert.throws(() => new DynamicLibrary('libabsent.so'))",
    'native.load libabsent.so',
  ],
]
