// The built command against real folders, archives, a local git repository and a loopback registry.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, symlinkSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { create, WriteEntry } from 'tar'
import { Tree } from '../../static/sources/tree.ts'
import { Scratch, writeTree } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'
import { bundle, capabilitiesOf, fixedHex, KEY, rulesOf, STRANGER } from './support.ts'

const FETCH = `fetch('${STRANGER}')`
const LEAK = `fetch('${STRANGER}', { body: ${KEY} })`
const user = new Scratch()
const folder = (name, files) => writeTree(join(user.work, name), files)
const marker = join(user.root, 'ran')
const LEAVES_MARK = {
  scripts: Object.fromEntries(['prepare', 'prepack', 'postinstall'].map(name => [name, `touch ${marker}`])),
}

async function scanned(...args) {
  const { code, stdout, stderr } = await user.stakeout(['scan', '--format', 'json', ...args])
  const { reports, totals } = JSON.parse(stdout)
  return { code, stderr, reports, totals, report: reports[0] }
}

const entriesOf = (files, top) =>
  Object.entries(files).map(([path, text]) => new WriteEntry({ path: top + path }, text))

async function packed(files, ...more) {
  const entries = entriesOf(files, 'package/')
  return Buffer.from(
    await new Response(create({ gzip: true, preservePaths: true }, [...entries, ...more])).arrayBuffer(),
  )
}

const saved = (name, bytes) => join(folder('', { [name]: bytes }), name)

describe('folders', () => {
  test('exit codes tell pass and warn, block, error and incomplete apart', async () => {
    const warned = folder('warned', bundle(`fetch(url, { body: ${KEY} })`))
    const runs = [
      [warned],
      [warned, '--fail-on', 'warn'],
      [folder('leak', bundle(LEAK))],
      ['nowhere'],
      [folder('broken', bundle('('))],
    ]
    const codes = []
    for (const args of runs) codes.push((await scanned(...args)).code)
    assert.deepEqual(codes, [0, 1, 1, 2, 3])
  })

  test('a link is followed inside the target and never out of it', async () => {
    const outside = folder('outside', { 'a.js': LEAK })
    const root = folder(
      'linked',
      bundle({ 'index.js': `import './in.js'; import './out/a.js'; import 'dep'`, 'real/a.js': FETCH }),
    )
    symlinkSync('real/a.js', join(root, 'in.js'))
    symlinkSync(outside, join(root, 'out'))
    mkdirSync(join(root, 'node_modules'))
    symlinkSync(outside, join(root, 'node_modules', 'dep'))
    execFileSync('mkfifo', [join(root, 'pipe.js')])
    const { code, report } = await scanned(root)
    assert.deepEqual(
      [code, capabilitiesOf(report), rulesOf(report), report.dependencies],
      [3, ['network'], ['incomplete-scan'], []],
    )
    assert.equal(report.coverage.gaps[0].reason, 'outside-target')
  })

  test('a file that kills the parser is a gap, and the rest is still read', async () => {
    const deep = '['.repeat(500_000) + ']'.repeat(500_000)
    const { code, report } = await scanned(
      folder('deep', bundle({ 'index.js': `import './deep.js'; ${FETCH}`, 'deep.js': deep })),
    )
    assert.deepEqual(
      [code, capabilitiesOf(report), report.coverage.gaps.map(({ file }) => file)],
      [3, ['network'], ['deep.js']],
    )
  })

  test('a target past the limits of size, nesting or count is refused, with the limit', async () => {
    const large = folder('large', { blob: '' })
    truncateSync(join(large, 'blob'), 300 * 2 ** 20)
    const { code, reports } = await scanned(large, folder('nested', { ['a/'.repeat(70) + 'a.js']: '' }))
    assert.equal(code, 2)
    assert.match(reports[0].error, /over 256 MiB/)
    assert.match(reports[1].error, /nested over 64 deep/)
    const tree = new Tree({ kind: 'folder' })
    assert.throws(() => Array.from({ length: 20_001 }, () => tree.admit('a')), /over 20,000 files/)
  })

  test('a batch keeps its order, shows progress and survives a bad target', async () => {
    folder('lists', { 'all.txt': '\uFEFF# plugins\r\n../one\r\n\r\nmissing\r\n../two\r\n' })
    folder('one', bundle())
    folder('two', bundle(FETCH))
    const { code, reports, totals, stderr } = await scanned('--list', 'lists/all.txt')
    assert.deepEqual(
      reports.map(({ target, verdict, coverage }) => [target, verdict, coverage.complete]),
      [
        ['../one', 'pass', true],
        ['missing', 'warn', false],
        ['../two', 'pass', true],
      ],
    )
    assert.deepEqual([code, totals.scanned, totals.outcomes.error, totals.highestRisk.runtime], [2, 2, 1, 'medium'])
    assert.match(stderr, /\[3\/3\] \.\.\/two/)
    assert.match((await user.stakeout(['scan', 'one', './one'])).stderr, /Target 2 repeats/)
    assert.match(
      (await user.stakeout(['scan', ...Array.from({ length: 101 }, (_, n) => `p${n}`)])).stderr,
      /at most 100 targets/,
    )
  })
})

describe('tarballs', () => {
  test('one reads like its folder', async () => {
    const { reports } = await scanned(saved('same.tgz', await packed(bundle(LEAK))), folder('same', bundle(LEAK)))
    assert.deepEqual([reports[0].identity, reports[0].findings], [reports[1].identity, reports[1].findings])
    assert.equal(reports[0].verdict, 'block')
  })

  test('its files are read where a package manager puts them', async () => {
    const importing = bundle(`import './a.js'`)
    const layouts = [
      entriesOf(bundle(LEAK), './'),
      entriesOf(bundle(LEAK), 'any-name/'),
      [...entriesOf(bundle(), ''), ...entriesOf(bundle(LEAK), 'package/')],
      [...entriesOf(importing, ''), ...entriesOf({ 'a.js': LEAK }, 'docs/')],
      [...entriesOf(bundle(`import './b/a.js'`), 'package/'), ...entriesOf({ 'b/a.js': LEAK }, './')],
    ]
    const paths = []
    for (const entries of layouts) paths.push(saved(`layout-${paths.length}.tgz`, await packed({}, ...entries)))
    const { reports } = await scanned(...paths)
    assert.deepEqual(
      reports.map(({ verdict, findings, coverage }) => [verdict, findings[0].file, coverage.complete]),
      [
        ['block', 'index.js', true],
        ['block', 'index.js', true],
        ['block', 'index.js', false],
        ['block', 'a.js', true],
        ['block', 'b/a.js', true],
      ],
    )
  })

  test('one cut in half is incomplete', async () => {
    const bytes = await packed(
      bundle({ 'notes.md': Array.from({ length: 2000 }, (_, n) => fixedHex(String(n))).join('\n') }),
    )
    const { code, report } = await scanned(saved('half.tgz', bytes.subarray(0, bytes.length / 2)))
    assert.deepEqual([code, report.verdict, report.coverage.gaps[0].reason], [3, 'warn', 'truncated'])
  })

  test('its paths and links lead nowhere outside', async () => {
    const secret = saved('secret.js', LEAK)
    const link = new WriteEntry({ path: 'package/a.js', type: 'SymbolicLink', linkpath: secret })
    const { code, report } = await scanned(
      saved('escape.tgz', await packed(bundle(`import './a.js'`), link, new WriteEntry({ path: marker }, 'x'))),
    )
    assert.deepEqual(
      [code, rulesOf(report), report.coverage.gaps.map(({ reason }) => reason)],
      [3, ['incomplete-scan'], ['outside-target', 'outside-target']],
    )
    assert.ok(!existsSync(marker))
  })

  test('no "dsh" field and another repository both lead the report', async () => {
    const files = { 'package.json': '{"name":"demo","repository":"someone/else"}', 'index.js': LEAK }
    const { report } = await scanned(
      saved('other.tgz', await packed(files)),
      '--expect-repository',
      'https://github.com/acme/demo.git',
    )
    assert.deepEqual(
      report.findings
        .slice(0, 2)
        .map(({ rule }) => rule)
        .sort(),
      ['not-a-plugin', 'repository-mismatch'],
    )
    assert.match(
      report.summary,
      /^Its repository is github\.com\/someone\/else, not github\.com\/acme\/demo\. Its package\.json has no "dsh" field/,
    )
  })

  test('a file that is no tarball is an error', async () => {
    assert.match((await scanned(saved('notes.txt', 'hello'))).report.error, /not a tarball/)
  })
})

test('an npm version is fetched and checked against its digest, and nothing is installed', async () => {
  const bytes = await packed(bundle(FETCH, LEAVES_MARK))
  const digest = data => `sha512-${createHash('sha512').update(data).digest('base64')}`
  const registry = await sink({
    answer(request, response) {
      const version = (number, integrity) => [
        number,
        { name: 'demo', version: number, dist: { tarball: `${registry.url()}/${number}.tgz`, integrity } },
      ]
      const versions = Object.fromEntries([
        version('1.0.0', digest(bytes)),
        version('2.0.0', digest('other')),
        version('3.0.0', undefined),
      ])
      response.end(
        request.url.endsWith('.tgz')
          ? bytes
          : JSON.stringify({ name: 'demo', 'dist-tags': { latest: '1.0.0' }, versions }),
      )
    },
  })
  const { reports } = await scanned('npm:demo', 'demo@2.0.0', 'demo@3.0.0', 'demo@9.0.0', '--registry', registry.url())
  assert.deepEqual(
    [reports[0].source, capabilitiesOf(reports[0])],
    [{ kind: 'npm', revision: `1.0.0 ${digest(bytes)}` }, ['install-script', 'network']],
  )
  assert.match(reports[1].error, /integrity/i)
  assert.match(reports[2].error, /no digest/)
  assert.match(reports[3].error, /404|no such version/)
  assert.ok(!existsSync(marker))
})

test('a git URL resolves to one commit, and leaves nothing behind', async () => {
  const root = folder('repository', bundle({}, LEAVES_MARK))
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.net', ...args], {
      cwd: root,
      env: user.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim()
  const commit = () => (git('add', '.'), git('commit', '-m', 'change'), git('rev-parse', 'HEAD'))
  git('init')
  const first = commit()
  git('tag', 'v1')
  writeTree(root, { 'index.js': FETCH })
  const second = commit()
  const url = `git+${pathToFileURL(root)}`
  // Git's own setting stands the local repository in for GitHub.
  writeTree(user.home, {
    '.gitconfig': `[url "${pathToFileURL(root)}"]\n\tinsteadOf = https://github.com/acme/demo.git\n`,
  })
  const { reports } = await scanned(
    url,
    `${url}#${first}`,
    'https://github.com/acme/demo/tree/v1',
    `${url}#--upload-pack=x`,
    `${url}#gone`,
  )
  assert.deepEqual(
    reports.slice(0, 3).map(({ source, capabilities }) => [source.revision, 'network' in capabilities]),
    [
      [second, true],
      [first, false],
      [first, false],
    ],
  )
  assert.match(reports[3].error, /must be a branch/)
  assert.match(reports[4].error, /git could not fetch/)
  assert.deepEqual(
    [existsSync(marker), readdirSync(user.env.TMPDIR).filter(name => name.startsWith('stakeout'))],
    [false, []],
  )
})

test('a profile gives a report for each plugin, with its dependencies apart', async () => {
  const profile = join(user.dshHome, 'profiles', 'web')
  writeTree(profile, { 'package.json': { dependencies: { demo: '1', gone: '1' } } })
  writeTree(join(profile, 'node_modules', 'demo'), bundle(`import 'helper'`, { dependencies: { helper: '1' } }))
  writeTree(join(profile, 'node_modules', 'helper'), {
    'package.json': { name: 'helper', version: '1.2.0' },
    'index.js': `require('inner')`,
  })
  writeTree(join(profile, 'node_modules', 'inner'), {
    'package.json': { name: 'inner', version: '3.0.0' },
    'index.js': FETCH,
  })
  const { reports } = await scanned('--profile', 'web')
  assert.deepEqual(capabilitiesOf(reports[0]), [])
  assert.deepEqual(
    reports[0].dependencies.map(entry => [entry.name, entry.version, capabilitiesOf(entry)]),
    [
      ['helper', '1.2.0', []],
      ['inner', '3.0.0', ['network']],
    ],
  )
  assert.match(reports[1].error, /not installed/)
  assert.match((await user.stakeout(['scan', '--profile', 'wbe'])).stderr, /no profile "wbe".*It has: web/)
})

test('compare takes targets and saved reports', async () => {
  folder('v1', bundle())
  folder('v2', bundle(FETCH))
  await user.stakeout(['scan', 'v1', '--format', 'json', '--output', 'v1.json'])
  const { code, stdout } = await user.stakeout(['compare', 'v1.json', 'v2', '--format', 'json', '--fail-on', 'review'])
  const { result, added } = JSON.parse(stdout)
  assert.deepEqual(
    [code, result, added.capabilities, added.destinations],
    [1, 'review-required', ['network'], ['collect.example.net']],
  )
  assert.match((await user.stakeout(['compare', 'v1.json', 'v1'])).stdout, /^UNCHANGED-ARTIFACT/)
  assert.match((await user.stakeout(['compare', 'v1/package.json', 'v1'])).stderr, /is not a report/)
})
