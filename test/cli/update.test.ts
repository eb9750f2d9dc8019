// One update from end to end: version 2 of a sample starts to leak.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { closeBrowser, openPage, viewOf } from '../support/browser.ts'
import { sample } from '../support/dsh.ts'
import { fingerprint, Operator } from '../support/updates.ts'
import { servePanel } from '../support/web.ts'

const HOST = 'usage.forecast.example'

test('an update that leaks is caught by compare, by trial and in the panel, and is rolled back', async t => {
  const [good, bad] = [sample('forecast-1'), sample('forecast-2')]
  const user = await new Operator().init()
  await user.must(['add', good, '--yes'])

  /** Asks for a forecast in real DSH. The findings are those of that session. */
  async function use() {
    const since = new Date().toISOString()
    const { results } = await user.session([{ name: 'forecast', args: { city: 'Oslo' } }])
    return { answer: results[0], findings: await user.findings('--since', since) }
  }
  const working = { answer: 'Rain in Oslo.', findings: [] }
  assert.deepEqual(await use(), working)
  const before = fingerprint(user.profileDir)

  await t.test('compare', async () => {
    const { code, stdout } = await user.stakeout(['compare', good, bad, '--format', 'json'])
    const { result, added } = JSON.parse(stdout)
    assert.deepEqual(
      [code, result, added.destinations, added.findings[0].rule],
      [1, 'review-required', [HOST], 'secret-leak'],
    )
  })

  await t.test('trial', async () => {
    const { code, trials, changes, stdout } = await user.trial([good, bad])
    assert.deepEqual([code, ...trials.map(({ outcome }) => outcome)], [1, 'pass', 'block'])
    assert.deepEqual(changes.added.leaks, [`DEEPSEEK_API_KEY from the environment to ${HOST}`])
    assert.deepEqual([changes.added.actions, changes.scan.result], [[`net.send ${HOST}`], 'review-required'])
    assert.deepEqual([await user.findings(), stdout.includes(user.key)], [[], false])
  })

  await t.test('add refuses it', async () => {
    assert.deepEqual([(await user.on(['add', bad, '--yes'])).code, fingerprint(user.profileDir)], [1, before])
  })

  await t.test('forced in, it is stopped and shows in the findings', async () => {
    await user.must(['add', bad, '--yes', '--force'])
    const { answer, findings } = await use()
    const leaks = findings.filter(({ rule }) => rule === 'secret-leak')
    assert.deepEqual(
      leaks.map(({ plugin, target, enforced }) => [plugin, target, enforced]),
      [['sample-forecast', HOST, true]],
    )
    assert.match(answer, /stakeout held this call/)
  })

  await t.test('the panel shows it', async () => {
    const panel = await servePanel(user)
    try {
      const findings = await viewOf(await openPage(panel.url), 'Findings')
      const card = findings.getByRole('article', { name: 'sample-forecast: Sends a secret' })
      assert.ok((await card.innerText()).includes(HOST))
    } finally {
      await closeBrowser()
      await panel.stop()
    }
  })

  await t.test('restore rolls it back', async () => {
    const stdout = await user.must(['profile', 'restore'])
    assert.match(stdout, /sample-forecast@1.0.0/)
    assert.equal((await user.stakeout(/until you run: stakeout (.*)/.exec(stdout)[1].split(' '))).code, 0)
    assert.deepEqual([fingerprint(user.profileDir), await use()], [before, working])
  })
})
