// The package as users get it. npm fetches the native parser, and for the git build the build tools, as `npm ci` does.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { delimiter, join } from 'node:path'
import { before, describe, test } from 'node:test'
import { packedCopy, sample } from '../support/dsh.ts'
import { NODE, ROOT, scratchDir } from '../support/scratch.ts'
import { fingerprint, Operator, tarballOf } from '../support/updates.ts'
import { copyCheckout } from './checkout.ts'

const FULL = 'stakeout: mode protect, coverage full\n'

/** The first Node 20 among TEST_OLD_NODE and the programs on PATH. */
const OLD_NODE = [process.env.TEST_OLD_NODE, ...process.env.PATH.split(delimiter).map(dir => join(dir, 'node'))].find(
  node => node && String(spawnSync(node, ['--version']).stdout).startsWith('v20.'),
)

/** Without the settings that `npm test` hands down about this checkout. */
const npm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--prefer-offline', '--no-audit', '--loglevel=error'], {
    cwd,
    encoding: 'utf8',
    env: Object.fromEntries(
      Object.entries(process.env).filter(
        ([name]) => !/^npm_(?:config_(?:local_|global_)?prefix|package|lifecycle)/.test(name),
      ),
    ),
  })

/** A user with the tarball installed by `npm install --global`, and the command on their PATH. */
function userWith(tarball) {
  const user = new Operator()
  const prefix = join(user.root, 'my prefix')
  npm(user.work, 'install', '--global', '--prefix', prefix, tarball)
  user.env.PATH += delimiter + join(prefix, 'bin')
  user.cli = join(prefix, 'bin', 'stakeout')
  return user
}

async function assertWorks(user) {
  const { code, stderr } = await user.exec('stakeout', ['init', '--profile', 'headless'])
  assert.equal(code, 0, stderr)
  const session = await user.session([{ name: 'stakeout_scan', args: { target: sample('notes') } }])
  assert.equal(session.stderr, FULL)
  assert.match(session.results[0], /pass/i)
}

async function assertRemovable(user) {
  await user.plugins('remove', 'dsh-stakeout')
  const { code, stdout, stderr } = await user.session(['Fine.'], { launcher: false })
  assert.deepEqual([code, stdout, stderr], [0, 'Fine.\n', ''])
}

describe('from npm pack', () => {
  let user
  before(() => (user = userWith(packedCopy().tarball)))

  test('init and run work outside the checkout', () => assertWorks(user))

  test('a refresh keeps its place among the layers, and one that fails keeps the old copy', async () => {
    await user.must(['add', sample('notes'), '--yes'])
    const installed = join(user.profileDir, 'node_modules/dsh-stakeout/dist/api.js')
    rmSync(installed)
    const stale = fingerprint(user.profileDir)
    const { code, stderr } = await user.on(['init'], { pnpm_config_global_pnpmfile: join(user.root, 'absent.cjs') })
    assert.deepEqual([code, /is as it was/.test(stderr), fingerprint(user.profileDir)], [2, true, stale])
    assert.match(await user.must(['init']), /^Refreshed/)
    assert.deepEqual([user.bundles, existsSync(installed)], [['dsh-stakeout', 'sample-notes'], true])
  })

  test('init works beside a plugin whose folder is gone', async () => {
    const lost = user.edition('lost', 'kept')
    await user.plugins('add', `file:${lost}`)
    for (const path of [lost, join(user.profileDir, 'node_modules/dsh-stakeout/dist/api.js')])
      rmSync(path, { recursive: true })
    assert.match(await user.must(['init']), /source of lost is gone[^]*Refreshed/)
  })

  test('removal leaves a working DSH, with our row still in the patch and the command gone too', async () => {
    user.patch([{ id: 'stakeout', config: { runtime: { mode: 'observe' } } }])
    rmSync(join(user.root, 'my prefix'), { recursive: true })
    await assertRemovable(user)
  })

  test('dsh plugin add of the tarball works, and can be removed', async () => {
    const other = new Operator()
    await other.plugins('add', packedCopy().tarball)
    assert.equal((await other.session([])).stderr, FULL)
    assert.match(await other.must(['init']), /^Already up to date/)
    await assertRemovable(other)
  })

  test('it holds only what users need', () => {
    const { tarball } = packedCopy()
    const files = execFileSync('tar', ['-tzf', tarball], { encoding: 'utf8' })
      .trim()
      .replaceAll('package/', '')
      .split('\n')
    assert.deepEqual(files.filter(name => !name.startsWith('dist/')).sort(), [
      'LICENSE',
      'README.md',
      'cordis.patch.yml',
      'package.json',
    ])
    assert.deepEqual(
      files.filter(name => /(?<!\.d)\.[cm]?ts$|\.map$/.test(name)),
      [],
    )
  })

  test("its library loads, and its types compile in a project that has only Node's beside them", async () => {
    const app = new Operator()
    app.write({
      'work/package.json': { type: 'module' },
      'work/main.ts': `import { type Config, JournalReader, parseContract, redact, Scanner } from 'dsh-stakeout/api'
        const scanner = new Scanner()
        const { verdict } = await scanner.scan({ target: '.' })
        scanner.close()
        const { hosts = [] } = parseContract('{ version: 1, plugin: p, hosts: [A.example.org] }', 'p.yaml')
        // @ts-expect-error A verdict is no number.
        const wrong: number = verdict
        // @ts-expect-error Nor is a finding's decision.
        const decisions: number[] = new JournalReader('.').findings().map(({ decision }) => decision)
        // @ts-expect-error There is no such mode.
        const mode: Config['runtime']['mode'] = 'loud'
        console.log(redact('Bearer abcdefgh12'), hosts.join())`,
    })
    const installed = join(app.work, 'node_modules', 'dsh-stakeout')
    mkdirSync(installed, { recursive: true })
    execFileSync('tar', ['-xzf', packedCopy().tarball, '-C', installed, '--strip-components=1'])
    for (const name of ['@types/node', 'undici-types'])
      cpSync(join(ROOT, 'node_modules', name), join(app.work, 'node_modules', name), { recursive: true })
    const tsc = (...flags) =>
      app.exec(join(ROOT, 'node_modules/.bin/tsc'), [
        '--strict',
        '--skipLibCheck',
        'false',
        '--types',
        'node',
        ...flags,
        'main.ts',
      ])
    for (const module of ['preserve', 'nodenext']) {
      const { code, stdout } = await tsc('--module', module)
      assert.equal(code, 0, stdout)
    }

    const read = (await tsc('--module', 'nodenext', '--listFilesOnly')).stdout
    const unread = globSync('dist/**/*.d.*ts', { cwd: installed }).filter(name => !read.includes(name))
    assert.deepEqual(unread, [])
    symlinkSync(join(ROOT, 'node_modules', 'oxc-parser'), join(app.work, 'node_modules', 'oxc-parser'))
    assert.equal((await app.exec(NODE, ['main.js'])).stdout, 'Bearer [redacted] a.example.org\n')
  })

  test('its own scan reads it whole and blocks nothing, under any name', async () => {
    const renamed = join(scratchDir(), 'package')
    cpSync(packedCopy().copy, renamed, { recursive: true, filter: path => !path.endsWith('node_modules') })
    writeFileSync(
      join(renamed, 'package.json'),
      readFileSync(join(renamed, 'package.json'), 'utf8').replace('dsh-stakeout', 'other'),
    )
    const { code, stdout } = await new Operator().stakeout([
      'scan',
      packedCopy().tarball,
      tarballOf(renamed),
      '--format',
      'json',
    ])
    const [own, other] = JSON.parse(stdout).reports
    assert.deepEqual(
      [code, own.coverage.complete, Object.keys(own.capabilities), own.verdict],
      [0, true, Object.keys(other.capabilities), other.verdict],
    )
    assert.ok('credentials' in own.capabilities && 'network' in own.capabilities)
  })
})

test('from a git URL, npm builds it, and init and run work', async () => {
  const repository = copyCheckout(scratchDir())
  execFileSync(
    'sh',
    ['-c', 'git init -q && git add -A && git -c user.name=t -c user.email=t@example.org commit -qm c'],
    { cwd: repository },
  )
  const folder = scratchDir()
  npm(folder, 'pack', `git+file://${repository}`)
  await assertWorks(userWith(join(folder, readdirSync(folder)[0])))
})

describe('on Node 20', { skip: !OLD_NODE && 'set TEST_OLD_NODE to a Node 20' }, () => {
  const user = new Operator()
  const old = (args, env?) => user.exec(OLD_NODE, [user.cli, ...args], env)

  test('the commands that need no DSH work, and so do those that start a DSH on a newer Node', async () => {
    const profile = ['--profile', 'headless']
    for (const [args, expected] of [
      [['--help'], /Usage/],
      [['scan', tarballOf(sample('notes'), join(user.work, 'notes.tgz'))], /^PASS/],
      [['compare', sample('notes'), sample('bridge')], /^REVIEW/],
      [['check', 'ls'], /^allow/],
      [['events', '--format', 'jsonl'], /^$/],
      [['findings'], /No findings/],
      [['report'], /\w/],
      [['add', 'notes.tgz', '--yes', ...profile], /Installed/],
      [['profile', 'snapshot', ...profile], /Snapshot 2/],
      [['profile', 'restore', '1', ...profile], /no plugins/],
      [['profile', 'list', ...profile], /sample-notes/],
      [['trial', sample('notes'), '--timeout', '120', '--linger', '0'], /^TRIAL: PASS/],
    ]) {
      const { code, stdout, stderr } = await old(args)
      assert.deepEqual([code, /Warning/.test(stderr)], [0, false], `${args}: ${stderr}`)
      assert.match(stdout, expected)
    }
  })

  test('where the probe would have to run on it, one line says so', async () => {
    const ran = await old(['run', '--plugin', sample('notes'), '--', OLD_NODE, '-p', '6 * 7'])
    assert.deepEqual([ran.code, ran.stdout], [0, '42\n'])
    assert.match(ran.stderr, /^stakeout: Node 20\S+ is too old for the probe[^\n]*\n$/)

    const bin = scratchDir()
    symlinkSync(OLD_NODE, join(bin, 'node'))
    const tried = await old(['trial', sample('notes')], { PATH: bin + delimiter + user.env.PATH })
    assert.equal(tried.code, 2)
    assert.match(tried.stderr, /^stakeout: dsh runs on Node 20\S+ which is too old[^\n]*\n$/)
  })
})

// Node is told that this is Windows, and a script stands in for cmd.exe. What cmd.exe then does is not tested.
describe('a dsh.cmd launcher', () => {
  const user = new Operator()
  user.write({
    'windows.cjs': `Object.defineProperty(process, 'platform', { value: 'win32' })`,
    'Program Files/dsh.cmd': '@echo off',
    'cmd.exe': '#!/bin/sh\nprintf "%s\\n" "$@" "$NODE_OPTIONS"\nexit 7\n',
    'home/.dsh/profiles/web/node_modules/dsh-stakeout/dist/preload.cjs': '',
  })
  chmodSync(join(user.root, 'cmd.exe'), 0o755)
  const env = { PATH: join(user.root, 'Program Files'), PATHEXT: '.cmd', comspec: join(user.root, 'cmd.exe') }
  const onWindows = (...args) => user.exec(NODE, ['--require', join(user.root, 'windows.cjs'), user.cli, ...args], env)

  test("run starts it through cmd.exe, with its arguments quoted, the profile's probe and its status", async () => {
    const { code, stdout } = await onWindows('run', '--', 'dsh', 'web', 'a & b')
    assert.equal(code, 7)
    assert.match(
      stdout,
      /\n\/c\n".*Program.* Files\/dsh\.cmd.*web.*"a & b".*"\n.*--import=.*profiles\/web\/node_modules/,
    )
  })

  test('init finds it', async () => {
    assert.match(
      (await onWindows('init', '--profile', 'web')).stderr,
      /Files\/dsh\.cmd.*--version[^]*failed with status 7/,
    )
  })
})
