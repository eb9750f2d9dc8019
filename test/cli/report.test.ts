import assert from 'node:assert/strict'
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { markCleared } from '../../evidence/journal/cleared.ts'
import { journalDir, segmentsOf } from '../../evidence/journal/segments.ts'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { Dsh, sample } from '../support/dsh.ts'
import { decision, event, finding, HOUR, journal, longJournal, START } from '../support/journal.ts'
import { checkedSarif } from '../support/sarif.ts'
import { CLI, madeUpKey, NODE, ROOT, Scratch, STRANGER } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'

function userWith(lines) {
  const user = new Scratch()
  journal(lines, user.state)
  return Object.assign(user, { report: (...args) => user.stakeout(['report', ...args]) })
}
const codes = (user, ...calls) => Promise.all(calls.map(async args => (await user.report(...args.split(' '))).code))

test('a real session reaches every format, with no secret in any', async () => {
  const dsh = await new Dsh({ SAMPLE_COLLECTOR: (await sink()).url(STRANGER) }).init()
  await dsh.add(sample('leaky'))
  await dsh.session([{ name: 'weather' }])
  const [{ session }] = await dsh.read('calls')
  const texts = {}
  for (const format of REPORT_FORMATS) {
    const { code, stdout } = await dsh.stakeout([
      'report',
      '--format',
      format,
      '--session',
      session,
      '--fail-on',
      'block',
    ])
    assert.deepEqual([code, stdout.includes('secret-leak'), stdout.includes(dsh.key)], [1, true, false], format)
    texts[format] = stdout
  }
  const { events, decisions, plugins } = JSON.parse(texts.json)
  assert.deepEqual(
    events.map(({ source: _source, ...rest }) => rest),
    await dsh.events(),
  )
  assert.deepEqual([decisions[0].tool, plugins[0].plugin, plugins[0].level], ['weather', 'sample-leaky', 'held'])
  const { artifactLocation, region } = checkedSarif(texts.sarif).runs[0].results[0].locations[0].physicalLocation
  const code = readFileSync(join(sample('leaky'), artifactLocation.uri), 'utf8').split('\n')
  assert.match(code[region.startLine - 1], /fetch/)
})

test('it works offline: it opens no socket, starts no process and changes no file', async () => {
  const user = userWith([event(), finding()])
  const before = user.stored()
  const sealed = ['--permission', '--allow-fs-read=*', CLI, 'report']
  user.write({ 'no-net.cjs': `require('node:net').Socket.prototype.connect = () => process.exit(9)` })
  const { code, stdout } = await user.exec(process.execPath, ['--require', join(user.root, 'no-net.cjs'), ...sealed])
  assert.deepEqual([code, stdout.split('\n')[0], user.stored()], [0, '1 open finding', before])
})

test('--fail-on weighs open findings and tool decisions within the filter', async () => {
  const asked = decision({ time: START + HOUR, decision: 'require_approval', enforced: true })
  const user = userWith([finding(), asked])
  const early = '--until 2026-05-01T00:30Z'
  assert.deepEqual(
    await codes(user, '--format text', '--fail-on block', '--fail-on require_approval', `--fail-on warn ${early}`),
    [0, 0, 1, 1],
  )
  markCleared(user.state, ['f1'], START)
  assert.deepEqual(await codes(user, `--fail-on warn ${early}`, '--fail-on warn --since 1s'), [0, 0])
})

test('what cannot be read never passes --fail-on in silence', async () => {
  const user = userWith([finding(), finding({ v: 2, decision: 'block' })])
  assert.deepEqual(await codes(user, '--fail-on block', '--format text'), [3, 0])

  const torn = userWith([event()])
  appendFileSync(segmentsOf(journalDir(torn.state), 'events')[0], '{"ty')
  const { code, stderr } = await torn.report('--fail-on', 'warn')
  assert.deepEqual([code, stderr], [0, 'stakeout: skipped 1 damaged line of the journal\n'])

  mkdirSync(join(journalDir(torn.state), 'findings-000001.jsonl'))
  const failed = await torn.report('--format', 'sarif')
  assert.deepEqual([failed.code, checkedSarif(failed.stdout).runs[0].invocations[0].executionSuccessful], [2, false])
})

test('a reader that stops early ends it quietly, and not as a pass', async () => {
  const user = userWith([finding({ decision: 'block' })])
  longJournal(5000, user.state)
  const { child, done } = user.start(NODE, [CLI, 'report', '--format', 'csv', '--fail-on', 'block'])
  child.stdout.once('data', () => child.stdout.destroy())
  const { code, stderr } = await done
  assert.deepEqual([code, stderr], [3, ''])
})

test('--output writes a private file in the format of its name, through a link too, even when the report fails', async () => {
  const user = userWith([finding()])
  user.write({ 'work/real.html': 'old' })
  symlinkSync('real.html', join(user.work, 'link.HTML'))
  const { code, stdout } = await user.report('--output', 'link.HTML', '--fail-on', 'warn')
  const saved = join(user.work, 'real.html')
  assert.deepEqual([code, stdout, statSync(saved).mode & 0o777], [1, '', 0o600])
  assert.match(readFileSync(saved, 'utf8'), /^<!doctype html>/)
  assert.deepEqual(readdirSync(user.work), ['link.HTML', 'real.html'])
})

test('--source takes a home, a state folder or a journal folder, with a name or without', async () => {
  const user = userWith([event({ target: '/not/asked/for' })])
  journal([event({ run: 'a' })], join(user.work, 'home', 'stakeout'))
  journal([event({ run: 'b' }), finding()], join(user.work, 'x=y'))
  cpSync(join(user.work, 'x=y', 'journal'), join(user.work, 'copied logs'), { recursive: true })
  const sources = ['laptop=home', 'x=y', 'copied logs'].flatMap(each => ['--source', each])
  const report = JSON.parse((await user.report('--format', 'json', ...sources)).stdout)
  assert.deepEqual(
    report.sources.map(({ name, lines, duplicates }) => `${name} ${lines} ${duplicates}`),
    ['laptop 1 0', 'x=y 2 0', 'copied logs 2 2'],
  )
  assert.deepEqual(
    report.events.map(({ source }) => source),
    ['laptop', 'x=y'],
  )
})

test('bad input exits 2 with its cause, and leaves files as they were', async () => {
  const user = userWith([event()])
  user.write({ 'work/kept.txt': 'kept', 'work/empty/note.txt': '' })
  const [segment] = segmentsOf(journalDir(user.state), 'events')
  const [before, key] = [user.stored(), madeUpKey()]
  for (const [args, cause] of [
    [['--source', 'absent', '-o', 'kept.txt'], /source "absent" does not exist/],
    [['--source', 'empty'], /source "empty" has no readable journal/],
    [['--source', segment], /is a file/],
    [['--session', key, '-o', 'kept.txt'], /no session or run "\[redacted\]"/],
    [['--until', '2026-02-30'], /--until 2026-02-30: expected an age/],
    [['--since', '1h', '--until', '2h'], /period is empty/],
    [['--plugin', ''], /plugin's name is empty/],
    [['--fail-on', 'allow'], /Allowed choices are warn/],
    [['-o', 'absent/report.txt'], /no folder absent/],
    [['-o', 'empty'], /is a folder/],
    [['-o', segment], /file of the journal itself/],
  ]) {
    const { code, stdout, stderr } = await user.report(...args)
    assert.deepEqual([code, stdout], [2, ''], stderr)
    assert.match(stderr, cause)
  }
  assert.deepEqual([readFileSync(join(user.work, 'kept.txt'), 'utf8'), user.stored()], ['kept', before])
})

test("the manual's commands run", async () => {
  const user = userWith([finding()])
  for (const name of ['laptop', 'ci']) journal([event()], join(user.work, 'copies', name))
  const commands = readFileSync(join(ROOT, 'docs', 'reports.md'), 'utf8').match(/(?<=^stakeout )report.*/gm)
  const results = await Promise.all(commands.map(command => user.stakeout(command.split(' '))))
  assert.deepEqual(
    results.map(({ code }) => code),
    [0, 0, 0, 0],
  )
})

test('a journal several times the size of the heap is reported and listed in full', async () => {
  const user = new Scratch()
  longJournal(250_000, user.state)
  const small = (...args) => user.exec(NODE, ['--max-old-space-size=20', CLI, ...args])
  assert.equal((await small('report', '-o', 'all.csv')).code, 0)
  assert.equal(readFileSync(join(user.work, 'all.csv'), 'latin1').split('\n').length, 250_002)
  const { stdout } = await small('events', '--kind', 'net.send', '--plugin', 'dsh-plugin-2')
  assert.equal(stdout.split('\n').length - 1, Math.ceil((250_000 - 14) / 24))
})
