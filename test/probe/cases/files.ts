import { READ, CREATE } from './events.ts'

const WRITE = 'fs.write ./a'
const dependency = code => ({
  'node_modules/dep/package.json': { name: 'dep', type: 'module' },
  'node_modules/dep/index.js': `import fs from 'node:fs'\n${code}`,
})
const inEveryForm = (name, args, events) => [
  [`fs.${name}Sync`, `fs.${name}Sync(${args})`, events],
  [`fs.${name} with a callback`, `await calledBack(done => fs.${name}(${args}, done))`, events],
  [`fs.promises.${name}`, `await fsp.${name}(${args})`, events],
]

export const IMPORT_STYLES = [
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

export const FILES = [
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
