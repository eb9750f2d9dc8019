import assert from 'node:assert/strict'
import {
  appendFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { madeUp, madeUpKey, ROOT } from '../support/scratch.ts'
import { fingerprint, Operator, tarballOf } from '../support/updates.ts'

const NO_PROGRAMS = { PATH: '/nowhere' }

describe('a profile with an update, a new plugin and a new patch since its snapshot', () => {
  const user = new Operator()
  const [key, password] = [madeUpKey(), madeUp()]
  const store = join(user.state, 'snapshots', 'headless')
  const coveredFiles = () => Object.entries(fingerprint(user.profileDir)).filter(([name]) => name !== 'cordis.yml')
  let old, updated, id, updatedId

  before(async () => {
    await user.must(['add', user.edition('@team/one', `old, with ${key}`), '--yes', '--force'])
    user.patch(`# Mine.\r\n- id: one\r\n  config: { apiKey: ${key}, login: ${password} }\r\n`)
    assert.match(
      await user.must(['profile', 'snapshot', '--note', `good\u001b[2J ${key}`]),
      /^Snapshot 2 .*@team\/one@1.0.0/,
    )
    ;[old, id] = [coveredFiles(), '2']
    await user.must(['add', user.edition('@team/one', 'new', { version: '2.0.0' }), '--yes'])
    await user.plugins('add', tarballOf(user.edition('two', 'extra')))
    user.patch([])
    await user.must(['profile', 'snapshot'])
    ;[updated, updatedId] = [coveredFiles(), '4']
  })

  test('list shows each with its note and plugins', async () => {
    assert.match(
      await user.must(['profile', 'list']),
      /\n {2}2 {2}\d{4}-\S+Z {2}good\\u\{1b}\[2J \[redacted]\n +@team\/one@1.0.0\n {2}3 .*before adding @team\/one@2.0.0\n/,
    )
  })

  test('no secret is readable in the state folder, which holds no key to them either', () => {
    const sealingKey = join(user.dshHome, '.stakeout-key')
    for (const secret of [key, password, readFileSync(sealingKey, 'utf8').slice(-40)])
      assert.ok(!user.stored().includes(secret.slice(4, 20)))
    assert.deepEqual([statSync(sealingKey).mode & 0o77, statSync(store).mode & 0o77], [0, 0])
  })

  test('restore brings back every byte with no dsh, pnpm or source, and first snapshots what it replaces', async () => {
    const stdout = await user.must(['profile', 'restore', id], NO_PROGRAMS)
    assert.deepEqual(coveredFiles(), old)
    const undo = /To undo this: stakeout (.*) --profile headless/.exec(stdout)[1].split(' ')
    await user.must(undo, NO_PROGRAMS)
    assert.deepEqual(coveredFiles(), updated)
  })

  test('a restore that is killed at any step is undone by the next command', async () => {
    const dying = {
      NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/support/die.cjs'))}`,
      DIE_IN: user.profileDir,
    }
    let step = 1
    for (; (await user.on(['profile', 'restore', id], { ...dying, DIE_AT: String(step) })).signal; step++) {
      if (step === 1) {
        const { stderr } = await user.stakeout(['run', '--', 'dsh', '--profile', 'headless', '--dump-config'])
        assert.match(stderr, /a change to profile headless is not finished/)
      }
      assert.match((await user.on(['profile', 'snapshot'])).stderr, /was cut short, and is undone/)
      assert.deepEqual(coveredFiles(), updated, `killed at step ${step}`)
    }
    assert.ok(step > 8)
    assert.deepEqual(coveredFiles(), old)
  })

  test('the oldest automatic snapshots go, with what only they held, and those that the user took stay', async () => {
    const snapshots = await user.snapshots()
    assert.deepEqual([snapshots.filter(({ automatic }) => automatic).length, snapshots[0].id], [20, 2])
    const records = snapshots.map(each => readFileSync(join(store, `${each.id}.json`), 'utf8')).join()
    assert.deepEqual(
      readdirSync(join(store, 'objects')).filter(name => !records.includes(name)),
      [],
    )
  })

  test('a damaged snapshot, another key, a later format and a busy profile each change nothing', async () => {
    const refused = async (wanted, message) => {
      const { code, stderr } = await user.on(['profile', 'restore', wanted])
      assert.deepEqual([code, message.test(stderr), coveredFiles()], [2, true, old], stderr)
    }
    const withFile = async (path, text, check) => {
      const kept = existsSync(path) && readFileSync(path)
      writeFileSync(path, text)
      await check()
      if (kept) writeFileSync(path, kept)
      else rmSync(path)
    }
    const record = JSON.parse(readFileSync(join(store, `${updatedId}.json`), 'utf8'))
    const escaping = { ...record, parts: { 'node_modules/../../x': record.parts['package.json'] } }
    await refused('999', /There is no snapshot 999/)
    await refused('newest', /not a snapshot's number/)
    await withFile(join(store, 'objects', record.parts['package.json']), 'x'.repeat(99), () =>
      refused(updatedId, /is damaged/),
    )
    await withFile(join(store, '900.json'), '{"v":2}', () => refused('900', /written by a later release/))
    await withFile(join(store, '800.json'), JSON.stringify(escaping), () => refused('800', /800.json is damaged/))
    await withFile(join(store, `lock-${process.pid}`), '', () => refused(updatedId, /is working on this profile/))
    await withFile(join(user.dshHome, '.stakeout-key'), `stakeout-key-1 ${madeUp('', 64)}`, () =>
      refused(updatedId, /not the key/),
    )
    assert.match((await user.stakeout(['profile', 'list', '--profile', 'wbe'])).stderr, /There is no profile wbe/)
  })

  test('a deleted profile comes back, and pnpm goes on from there', async () => {
    rmSync(user.profileDir, { recursive: true })
    await user.must(['profile', 'restore', id])
    assert.deepEqual(coveredFiles(), old)
    await user.plugins('add', tarballOf(user.edition('three', 'more')))
    await user.plugins('install', '--frozen-lockfile')
    assert.deepEqual([user.bundles, /old/.test(user.installed('@team/one'))], [['@team/one', 'three'], true])
  })

  test('with no number, restore takes the latest snapshot that differs; a linked patch stays a link', async () => {
    const [patch, dotfile] = [join(user.profileDir, 'cordis.patch.yml'), join(user.home, 'patch.yml')]
    renameSync(patch, dotfile)
    symlinkSync(dotfile, patch)
    await user.must(['profile', 'snapshot'])
    writeFileSync(dotfile, '[]\n')
    await user.must(['profile', 'snapshot'])
    await user.must(['profile', 'restore'])
    assert.deepEqual([lstatSync(patch).isSymbolicLink(), readFileSync(dotfile, 'utf8').includes(key)], [true, true])
  })
})

test('the old bytes come back, and stay through the next install, when their sources have changed or gone', async () => {
  const user = new Operator()
  const names = ['linked', 'copied', 'packed', 'deleted', 'steady']
  const [linked, copied, packed, deleted, steady] = names.map(name => user.edition(name, 'old'))
  await user.plugins('add', linked, `file:${copied}`, tarballOf(packed), `file:${deleted}`, steady)
  await user.must(['profile', 'snapshot'])
  const order = user.bundles

  // In place, which also changes a copy that pnpm made of hard links.
  for (const folder of [linked, copied, packed]) appendFileSync(join(folder, 'index.js'), ', then new')
  tarballOf(packed)
  await user.plugins('remove', 'packed', 'deleted')
  rmSync(deleted, { recursive: true })

  const stdout = await user.must(['profile', 'restore', '1'])
  assert.deepEqual(
    [...stdout.matchAll(/The source of (\w+)/g)].map(([, name]) => name).sort(),
    names.slice(0, 4).sort(),
  )
  rmSync(join(user.profileDir, 'node_modules'), { recursive: true })
  await user.plugins('install')
  assert.deepEqual([names.map(name => user.installed(name).slice(-3)), user.bundles], [names.map(() => 'old'), order])
  assert.match(readFileSync(join(linked, 'index.js'), 'utf8'), /then new$/)
})

test('a restore keeps stakeout, and says when the patch that it brings back loosens it', async () => {
  const user = new Operator()
  await user.plugins('add', tarballOf(user.edition('one', 'old')))
  user.patch([{ id: 'stakeout', config: { runtime: { mode: 'observe' } } }])
  await user.must(['profile', 'snapshot'])
  user.patch([])
  await user.init()

  const before = fingerprint(user.profileDir)
  const { code, stderr } = await user.on(['profile', 'restore', '1'], NO_PROGRAMS)
  assert.deepEqual([code, /is as it was/.test(stderr), fingerprint(user.profileDir)], [2, true, before])

  assert.match(await user.must(['profile', 'restore', '1']), /stakeout stays[^]*lowers stakeout's mode to observe/)
  assert.match((await user.session([])).stderr, /^stakeout: mode observe, coverage full/)
})
