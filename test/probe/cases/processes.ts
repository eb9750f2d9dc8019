import { READ, CREATE } from './events.ts'

const SPAWN = 'process.spawn node'
const CHILD_READS = "['-e', 'require(\"fs\").readFileSync(process.argv[1])', a]"
const READER = { 'reader.cjs': "require('fs').readFileSync(require('worker_threads').workerData ?? process.argv[2])" }

export const PROCESSES = [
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
