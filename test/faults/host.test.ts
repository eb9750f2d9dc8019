// A long-lived DSH that is reloaded, flooded and left waiting.
import assert from 'node:assert/strict'
import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { bash, chatWith } from '../support/chat.ts'
import { until } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'
import { faultsOf, snoop, SUMMARY, troubledHost } from './support.ts'

const MIB = 2 ** 20

test('a hundred reloads with a webhook that hangs leave one gate, no gap and no growth', async () => {
  const webhook = await sink({ answer: () => {} })
  const dsh = await troubledHost('web')
  const configure = mode =>
    dsh.patch([
      { id: 'stakeout', config: { runtime: { mode }, alerts: { url: webhook.url(), timeoutMs: 1500, retries: 0 } } },
    ])
  configure('protect')
  const chat = await chatWith(dsh, { NODE_OPTIONS: `${dsh.env.NODE_OPTIONS} --expose-gc` })
  const weigh = async () => JSON.parse((await chat.turn([{ name: 'weigh' }])).results[0])
  const starts = () => chat.output.stderr.split('stakeout: mode').length - 1
  async function reload(mode) {
    const before = starts()
    // DSH's watcher drops a change that follows another at once, so it is made until it shows.
    while (starts() === before) await (configure(mode), sleep(120))
  }
  try {
    await chat.turn([snoop('a')])
    await until(() => webhook.requests.length > 0, 'the alert')
    // The old plugin now waits for its alert, and the new one cannot start.
    dsh.patch([])
    await sleep(400)
    assert.match((await chat.turn([bash('true || rm -rf /')])).results[0], /files\/delete-vital/)
    await until(() => chat.output.stderr.includes('an alert was not delivered'), 'the failure')
    await until(async () => /an alert was not delivered/.test(await faultsOf(dsh)), 'the doctor')
    assert.match((await chat.turn([SUMMARY])).results[0], /Trouble: "an alert was not delivered/)

    const cycle = async times => {
      for (let round = 0; round < times; round += 2) for (const mode of ['observe', 'protect']) await reload(mode)
      // A replaced gate is let go after six seconds.
      await sleep(6500)
      return weigh()
    }
    const [early, late] = [await cycle(10), await cycle(100)]
    assert.ok(late.heapUsed - early.heapUsed < 3 * MIB, `${(late.heapUsed - early.heapUsed) / MIB} MiB`)
    assert.ok(late.handles <= early.handles + 2)
    const turn = await chat.turn([bash('true || rm -rf /')])
    assert.deepEqual([(await chat.audit(turn, 1)).length, (await dsh.findings()).length], [1, 1])
    assert.doesNotMatch(chat.output.stderr, /Warning/)
  } finally {
    assert.equal((await chat.stop()).code, 0)
  }
})

test('a host that goes on without our plugin is told that its tool calls are not guarded', async () => {
  const dsh = await troubledHost()
  // What a newer host makes of a plugin that fails to start.
  const plugin = join(dsh.profileDir, 'node_modules', 'dsh-stakeout', 'dist', 'plugin.js')
  assert.ok(readFileSync(plugin).length > 0)
  rmSync(plugin)
  appendFileSync(plugin, 'export const apply = () => {}')
  const { stderr } = await dsh.session([])
  for (const shown of [stderr, String(await faultsOf(dsh))]) assert.match(shown, /tool calls are not guarded/)
})
