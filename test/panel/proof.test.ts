// Changes that look like tightening, and are not.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Desk } from '../../plugin/panel/desk/desk.ts'
import { Scratch } from '../support/scratch.ts'
import { record } from './journal.ts'

function deskOf(user) {
  const desk = new Desk(user.dshHome)
  const plan = async (verb, plugin = 'notes') => (await desk.answer('plan', { verb, plugin })).value
  return { desk, plan, needsProof: async (...args) => (await plan(...args)).needsProof }
}

test("one profile's wide manifest cannot be made the contract of another's narrow copy", async () => {
  const user = new Scratch()
  const copy = (folder, hosts) => ({
    name: 'notes',
    dir: user.plugin(folder, '', { stakeout: { capabilities: [], hosts } }),
  })
  const [narrow, wide] = [copy('narrow', ['a.example.org']), copy('wide', ['*'])]
  const { needsProof } = deskOf(user)
  record(user.state, 'event', { kind: 'net.send', target: 'b.example.org' })
  record(user.state, 'status', { profile: 'headless', plugins: [wide] })
  assert.deepEqual([await needsProof('enforce'), await needsProof('adopt')], [false, false])
  record(user.state, 'status', { profile: 'web', plugins: [narrow] }, { profile: 'headless', plugins: [wide] })
  assert.deepEqual([await needsProof('enforce'), await needsProof('adopt')], [true, true])
})

test('a bundle that may harden DSH is not stopped without proof on a mere warning, by quarantine or by contract', async () => {
  const user = new Scratch()
  const dir = user.plugin(
    'notes',
    { 'cordis.patch.yml': '- { id: tool-web, disabled: true }' },
    { dsh: { bundle: { patch: 'cordis.patch.yml' } }, stakeout: { capabilities: [] } },
  )
  const { needsProof } = deskOf(user)
  const both = async () => [await needsProof('quarantine'), await needsProof('enforce')]
  record(user.state, 'status', { plugins: [{ name: 'notes', dir }] })
  record(user.state, 'finding', { id: 'warning' })
  assert.deepEqual(await both(), [true, true])
  record(user.state, 'finding', { id: 'leak', rule: 'secret-leak', decision: 'block' })
  assert.deepEqual(await both(), [false, false])
})

test('a finding that comes while "Mark all reviewed" is open is not cleared unseen', async () => {
  const user = new Scratch()
  const { desk, plan } = deskOf(user)
  const clear = digest =>
    desk.answer('act', { action: { verb: 'clearAll', plugin: 'notes' }, digest }, { proven: true })
  record(user.state, 'finding', { id: 'seen' })
  const { digest } = await plan('clearAll')
  record(user.state, 'finding', { id: 'unseen', rule: 'secret-leak', decision: 'block' })
  assert.match((await clear(digest)).error.message, /changed since/)
  assert.equal((await user.findings()).length, 2)
  await clear((await plan('clearAll')).digest)
  assert.deepEqual(await user.findings(), [])
})
