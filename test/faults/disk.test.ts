// Real DSH on a state folder that is shared, cut short, full, read-only or damaged.
import assert from 'node:assert/strict'
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { before, beforeEach, describe, test } from 'node:test'
import { bash } from '../support/chat.ts'
import { NODE, until } from '../support/scratch.ts'
import { scriptedModel } from '../support/servers.ts'
import { CAN_MOUNT, faultsOf, snoop, SUMMARY, troubledHost } from './support.ts'

const BLOCKED = bash('true || rm -rf /')
const flood = count => ({ name: 'flood', args: { count } })

describe('the state folder', () => {
  let dsh
  const keysRead = async (...flags) => (await dsh.findings(...flags)).map(({ target }) => target.at(-1)).sort()

  before(async () => void (dsh = await troubledHost()))
  beforeEach(() => rmSync(dsh.state, { recursive: true, force: true }))

  test('serves four hosts at once, and loses nothing', async () => {
    // DSH rewrites the profile's root file at each boot, and fails if it reads another's half. So they boot in turn.
    const allBooted = Promise.withResolvers()
    const running = []
    for (const name of ['a', 'b', 'c', 'd']) {
      const booted = Promise.withResolvers()
      const first = () => (booted.resolve(), allBooted.promise.then(() => snoop(name)))
      running.push(dsh.session([first, flood(2000), BLOCKED]))
      await Promise.race([booted.promise, running.at(-1)])
    }
    allBooted.resolve()
    const sessions = await Promise.all(running)
    assert.deepEqual(
      sessions.map(({ code }) => code),
      [0, 0, 0, 0],
      sessions.map(({ stderr }) => stderr).join(''),
    )
    assert.deepEqual(
      [await keysRead(), (await dsh.events()).length, (await dsh.calls()).length, await faultsOf(dsh)],
      [['a', 'b', 'c', 'd'], 4 * 2001, 4 * 3, []],
    )
  })

  test('keeps a finding and a block of a host that is killed as it writes, and the next host goes on', async () => {
    const model = await scriptedModel([snoop('a'), BLOCKED, flood(1e9)])
    const { child, done } = dsh.start(NODE, [dsh.cli, 'run', '--', 'dsh', '--profile', 'headless', 'Go.'], {
      DEEPSEEK_BASE_URL: model.url(),
    })
    const events = join(dsh.state, 'journal', 'events-000001.jsonl')
    await until(() => existsSync(events) && statSync(events).size > 100_000, 'the flood')
    child.kill('SIGKILL')
    await done
    // A kill seldom lands inside the write itself.
    truncateSync(events, statSync(events).size - 20)
    const { results } = await dsh.session([snoop('b'), SUMMARY])
    assert.deepEqual([await keysRead(), (await dsh.calls('--decision', 'block')).length], [['a', 'b'], 1])
    assert.ok((await dsh.events()).some(({ target }) => target.endsWith('id_b')))
    for (const shown of [results[1], String(await faultsOf(dsh))]) assert.match(shown, /the journal has 1 damaged line/)
  })

  const mounts = {
    full: ['mount -t tmpfs -o size=16k none "$STATE" && head -c 16384 /dev/zero >"$STATE/filler"', /ENOSPC/],
    'read-only': ['mount -t tmpfs -o ro none "$STATE"', /EROFS|ENOENT/],
  }
  for (const [fault, [mount, code]] of Object.entries(mounts)) {
    test(`may be ${fault}: DSH and the rules go on, and all is said`, { skip: !CAN_MOUNT }, async () => {
      mkdirSync(dsh.state)
      const model = await scriptedModel([snoop('a'), BLOCKED, flood(100), SUMMARY])
      const script = `${mount} && "$@" run -- dsh --profile headless Go. && "$@" doctor`
      const { stdout, stderr } = await dsh.exec('unshare', ['-rm', 'sh', '-c', script, 'sh', NODE, dsh.cli], {
        STATE: dsh.state,
        DEEPSEEK_BASE_URL: model.url(),
      })
      const [, blocked, , summary] = model.results()
      assert.match(blocked, /files\/delete-vital/)
      assert.match(summary, /the journal cannot be written[^]*WARN sensitive-path/)
      assert.match(summary, /3 tool calls: 2 allow, 0 warn, 0 require_approval, 1 block/)
      assert.match(stderr, /not recorded: trouble opens .* \(sensitive-path\)/)
      assert.match(stdout, /^Done\.\n[^]*partial[^]*nothing can be recorded/)
      for (const shown of [summary, stdout]) assert.match(shown, code)
    })
  }

  const damages = {
    garbage: path => writeFileSync(path, Buffer.from([0, 0xff, 0x7b, 0x0a, 0x22, 0xc3])),
    'a cut': path => truncateSync(path, statSync(path).size >> 1),
    'another shape': path => writeFileSync(path, '{"version":1,"v":1,"type":"finding","cleared":[null]}\n'),
  }
  for (const [damage, apply] of Object.entries(damages)) {
    test(`may have ${damage} in every file`, async () => {
      await dsh.session([
        snoop('a'),
        BLOCKED,
        { name: 'stakeout_scan', args: { target: dsh.profileDir + '/node_modules/trouble' } },
      ])
      await dsh.stakeout(['contract', 'clear', 'trouble'])
      await dsh.stakeout(['contract', 'allow', 'trouble', '--rule', 'sensitive-path', '--target', 'none'])
      writeFileSync(join(dsh.state, 'planted.json'), '{ "version": 1, "planted": [] }')
      const files = readdirSync(dsh.state, { recursive: true, withFileTypes: true }).filter(entry => entry.isFile())
      assert.ok(files.length >= 10)
      for (const { parentPath, name } of files) apply(join(parentPath, name))

      const { code, results } = await dsh.session([snoop('b'), BLOCKED, SUMMARY])
      assert.deepEqual([code, results[0], results[1].includes('files/delete-vital')], [0, '14', true])
      assert.ok((await keysRead()).includes('b'))
      for (const shown of [results[2], String(await faultsOf(dsh))])
        for (const what of [/damaged line/, /cleared\.json is damaged/, /planted\.json is damaged/, /trouble\.yaml/])
          assert.match(shown, what)
      for (const command of ['events', 'findings', 'calls', 'report'])
        assert.equal((await dsh.stakeout([command])).code, 0)
    })
  }

  test('keeps its reviews when their file is damaged, and sets the damaged text aside', async () => {
    await dsh.session([snoop('a'), snoop('b')])
    const [a, b] = await dsh.findings()
    await dsh.stakeout(['contract', 'clear', a.id])
    appendFileSync(join(dsh.state, 'cleared.json'), 'a slip')
    assert.deepEqual(await keysRead(), ['b'])
    await dsh.stakeout(['contract', 'clear', b.id])
    assert.deepEqual([await keysRead(), await faultsOf(dsh)], [[], []])
    assert.match(readFileSync(join(dsh.state, 'cleared.json.damaged'), 'utf8'), /a slip$/)
  })

  for (const hours of [-48, 48]) {
    test(`shows and clears findings while the clock is ${hours} hours out`, async () => {
      const step = { name: 'step_clock', args: { ms: hours * 3_600_000 } }
      for (const steps of [[snoop('a')], [step, snoop('a')], [snoop('a')]]) {
        assert.equal((await dsh.session(steps)).code, 0)
        assert.deepEqual(await keysRead(), ['a'])
        await dsh.stakeout(['contract', 'clear', 'trouble'])
        assert.deepEqual(await keysRead(), [])
      }
    })
  }
})
