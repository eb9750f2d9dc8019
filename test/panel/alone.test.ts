// `stakeout panel`, over journals that the tests write, in real Chromium.
import assert from 'node:assert/strict'
import { readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { keepInstallation } from '../../evidence/footprint.ts'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { closeBrowser, openPage, viewOf } from '../support/browser.ts'
import { madeUp, Scratch, STRANGER, until } from '../support/scratch.ts'
import { listen } from '../support/servers.ts'
import { send, servePanel } from '../support/web.ts'
import { faintTexts } from './contrast.ts'
import { flood, record } from './journal.ts'

after(closeBrowser)

const VIEWS = ['Overview', 'Findings', 'Plugins', 'Timeline', 'Tool calls', 'Cassettes', 'Report']

async function visit(t, user, options?) {
  const panel = await servePanel(user, options)
  t.after(panel.stop)
  const page = await openPage(panel.url)
  t.after(() => page.close())
  return { panel, page }
}

function cassetteOf(tool, answer) {
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: tool, arguments: {} } }
  return [
    { type: 'cassette', v: 1, created: new Date().toISOString(), salt: 'salt', transport: 'stdio', command: [tool] },
    { t: 0, from: 'client', frame: call },
    { t: 5, from: 'server', frame: { jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text: answer }] } } },
    { type: 'end' },
  ]
    .map(line => `${JSON.stringify(line)}\n`)
    .join('')
}

test('an empty home says how to start, and the headline follows each run without a reload', async t => {
  const user = new Scratch()
  const { page } = await visit(t, user)
  const headline = name => page.getByRole('heading', { name }).waitFor()
  await headline('Nothing has been recorded yet')
  await page.getByText('stakeout run -- dsh').waitFor()
  record(user.state, 'status', { mode: 'observe', coverage: 'partial', gaps: ['the hook on fs was removed'] })
  await headline('No findings, but protection is not complete')
  assert.match(await page.innerText('body'), /Mode: Observe\s+Coverage: Partial[^]*blocks nothing[^]*hook on fs/)
  record(user.state, 'status', { mode: 'off', coverage: 'offline' })
  await headline('Stakeout is off')
  await page.getByRole('button', { name: '中文' }).click()
  await headline('Stakeout 已关闭')
})

describe('over a journal in which a plugin chose every text', () => {
  const MARKUP = '<img src=x onerror=alert(1)></script><b id=planted>'
  const text = `${MARKUP}\u202e\r\nx-planted: 1\x1b[31m`
  const user = new Scratch()
  // It has no telltale shape, and was stored as a credential only after it was recorded.
  const secret = madeUp()
  const elsewhere = join(user.root, 'elsewhere', 'used.jsonl')
  let panel, page

  before(async () => {
    const plugin = `evil${text}`
    const evidence = Object.fromEntries(
      ['summary', 'secret', 'source', 'site', 'scan'].map(key => [key, text + secret]),
    )
    user.write({
      'home/.dsh/.credentials.yaml': `TEAM_TOKEN: "${secret}"\n`,
      [elsewhere]: cassetteOf(text, `${text} ${secret} ${user.key}`),
    })
    record(user.state, 'status', {
      plugins: [{ name: plugin, dir: user.plugin('evil', '', { version: text }) }],
      problems: [text],
    })
    record(user.state, 'event', { plugin, kind: 'net.send', target: text, op: text }, { plugin, target: `/${secret}` })
    record(user.state, 'finding', { id: text, plugin, rule: text, target: text, evidence })
    record(user.state, 'cassette', { cassette: elsewhere })
    record(
      user.state,
      'decision',
      { tool: text, owner: plugin },
      { decision: 'block', enforced: true, rules: ['git/force-push'], reason: `Overwrites. ${text}` },
    )
    panel = await servePanel(user)
    page = await openPage(panel.url)
  })
  after(() => panel.stop())

  test('every view shows it as text, without secrets, and legibly in both colour schemes', async () => {
    for (const name of VIEWS) {
      const view = await viewOf(page, name)
      await view.getByText(MARKUP).first().waitFor({ state: 'attached' })
      assert.equal(await page.locator('img, #planted').count(), 0, name)
      const shown = await page.content()
      for (const hidden of ['\u202e', '\x1b', secret, user.key]) assert.ok(!shown.includes(hidden), name)
      for (const colorScheme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme })
        assert.deepEqual(await faintTexts(page), [], name)
      }
    }
    assert.deepEqual(page.faults, [])
  })

  test('a command that it shows stays one line, with the name in quotes', async () => {
    await (await viewOf(page, 'Plugins')).getByRole('button', { name: 'Mark all reviewed' }).click()
    const dialog = page.getByRole('dialog')
    await dialog.getByText('has no terminal').waitFor()
    assert.match(await dialog.locator('code').textContent(), /^stakeout contract clear 'evil[^'\n\r]+'$/)
    await page.keyboard.press('Escape')
  })

  test('tool decisions are listed, filtered and explained, by keyboard too', async () => {
    const view = await viewOf(page, 'Tool calls')
    await view.getByText('2 decisions').waitFor()
    await view.getByRole('checkbox').check()
    await view.getByText('1 decision').waitFor()
    await view.getByRole('listbox').press('ArrowDown')
    await view.getByRole('option', { name: 'bash host Blocked git/force-push', selected: true }).waitFor()
    await view.getByText('Overwrites.').waitFor()
  })

  test('a cassette is redacted again, and is reached by its id alone', async () => {
    const view = await viewOf(page, 'Cassettes')
    await view.getByText('tools/call').click()
    assert.match(await view.locator('pre').last().innerText(), /planted[^]*redacted/i)

    user.write({
      'work/.stakeout/cassettes/local.jsonl': cassetteOf('sum', '3'),
      'private.jsonl': cassetteOf('a', 'b'),
    })
    symlinkSync(join(user.root, 'private.jsonl'), join(user.work, '.stakeout', 'cassettes', 'link.jsonl'))
    assert.deepEqual((await panel.ask('cassettes')).map(({ name }) => name).sort(), ['local.jsonl', 'used.jsonl'])
    for (const id of [elsewhere, 'local', 'local.jsonl', '../../private.jsonl', '__proto__'])
      await assert.rejects(panel.ask('cassette', { id, offset: 0, limit: 1 }), /no such cassette/)
  })

  test('a report downloads in every format, whole and without secrets', async () => {
    const view = await viewOf(page, 'Report')
    await view.getByRole('radio', { name: 'SARIF' }).check()
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      view.getByRole('button', { name: 'Download' }).click(),
    ])
    assert.match(download.suggestedFilename(), /^stakeout-[\d-]+\.sarif$/)
    assert.equal(JSON.parse(readFileSync(await download.path(), 'utf8')).version, '2.1.0')
    for (const format of REPORT_FORMATS) {
      const report = await panel.ask('report', { format })
      assert.ok(report.text.includes('evil') && !report.text.includes(secret), format)
    }
    assert.ok(!(await panel.ask('report', { format: 'csv', plugin: 'other' })).text.includes('evil'))
  })

  test('every route checks Host and Origin, and none takes a path', async () => {
    const strangers = [
      { host: 'other.example', origin: 'http://other.example' },
      { host: 'other.example' },
      { host: '127.0.0.1.other.example' },
      { origin: 'http://127.0.0.1:3080' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
      { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' },
    ]
    for (const headers of strangers) {
      assert.equal((await panel.post('overview', {}, headers)).status, 403)
      for (const path of ['/', '/page.js'])
        assert.equal((await send(panel.url, { method: 'GET', path, headers })).status, 403)
    }
    for (const path of ['/../package.json', '/cli.cjs', '//etc/passwd', '/stakeout/overview'])
      assert.equal((await send(panel.url, { method: 'GET', path })).status, 404)
    const { headers } = await send(panel.url, { method: 'GET' })
    assert.match(headers['content-security-policy'], /default-src 'none'.*frame-ancestors 'none'/)
  })

  test('a bad request is told why, and the server goes on', async () => {
    const post = options => send(`${panel.url}/stakeout/overview`, options).then(({ status }) => status)
    assert.equal(await post({ body: '{' }), 400)
    assert.equal(await post({ body: '{}', headers: { 'content-type': 'text/plain' } }), 415)
    assert.equal(await post({ body: ' '.repeat(70_000) }), 413)
    const head =
      'POST /stakeout/badge HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: 9'
    connect(new URL(panel.url).port, '127.0.0.1').end(`${head}\r\n\r\n{`).unref()
    await assert.rejects(panel.ask('constructor'), /no such request/)
    await assert.rejects(panel.ask('events', { filter: {}, offset: -1, limit: 1e6 }), /offset: .*limit: /)
    assert.equal((await panel.ask('badge')).open, 1)
  })
})

test('loosening takes the code that the page shows, typed into the terminal, and that unlocks only this page', async t => {
  const user = new Scratch()
  const allow = `stakeout contract allow notes --secret TEAM_TOKEN --host ${STRANGER}`
  record(user.state, 'status', { plugins: [{ name: 'notes', dir: user.plugin('notes', '') }] })
  record(user.state, 'finding', { id: 'f1', evidence: { summary: 'sends a token', allow } })
  const { panel, page } = await visit(t, user, { terminal: true })
  const type = async (line, answer) => {
    panel.child.stdin.write(`${line}\n`)
    await until(() => panel.output.stdout.includes(answer), answer)
  }
  const lift = { verb: 'lift', plugin: 'notes' }
  await panel.act({ verb: 'quarantine', plugin: 'notes' })
  const rival = { 'x-stakeout-key': (await panel.ask('offer')).key }

  await (await viewOf(page, 'Findings')).getByRole('button', { name: 'Accept' }).click()
  const dialog = page.getByRole('dialog')
  const code = await dialog.getByRole('status').innerText()
  await type('y', 'No page shows that code.')
  assert.ok(await dialog.getByRole('button', { name: 'Accept' }).isDisabled())
  assert.ok(!panel.output.stdout.includes(code.slice(0, 4)))
  await type(code.toLowerCase(), 'Unlocked')
  await dialog.getByRole('button', { name: 'Accept' }).click()
  await page.getByText('No findings').waitFor()
  assert.match((await user.stakeout(['contract', 'show', 'notes'])).stdout, /TEAM_TOKEN:\s+- collect\.example\.net/)
  assert.ok(panel.output.stdout.includes(`Done: ${allow}`))

  for (const headers of [rival, { 'x-stakeout-key': code }, { 'x-stakeout-key': '' }, {}])
    await assert.rejects(panel.act(lift, headers), /nothing proves/)
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] })
  await (await viewOf(page, 'Plugins')).getByRole('button', { name: 'Lift quarantine' }).click()
  await dialog.getByRole('button', { name: 'Lift quarantine' }).click()
  await page.getByRole('article').getByText('Quiet').waitFor()
})

test('what is done is what was shown, and a pipe is no terminal', async t => {
  const user = new Scratch()
  const dir = user.plugin('notes', '', { stakeout: { capabilities: ['network'] } })
  record(user.state, 'status', { plugins: [{ name: 'notes', dir }] })
  record(user.state, 'event', { kind: 'net.send', target: 'a.example.org' })
  const panel = await servePanel(user)
  t.after(panel.stop)
  const action = { verb: 'adopt', plugin: 'notes' }
  const { digest, needsProof } = await panel.ask('plan', action)
  assert.equal(needsProof, false)
  record(user.state, 'event', { kind: 'net.send', target: STRANGER })
  await assert.rejects(panel.ask('act', { action, digest }), /changed since this was shown/)
  assert.equal(await panel.ask('offer'), null)
})

test("enforcing takes proof where it would end the scan's watch over other capabilities", async t => {
  const user = new Scratch()
  const declared = { open: { hosts: ['a.example.org'] }, closed: { capabilities: [], hosts: ['a.example.org'] } }
  const plugins = Object.entries(declared).map(([name, stakeout]) => ({
    name,
    dir: user.plugin(name, '', { stakeout }),
  }))
  record(user.state, 'status', { plugins })
  const panel = await servePanel(user)
  t.after(panel.stop)
  await assert.rejects(panel.act({ verb: 'enforce', plugin: 'open' }), /nothing proves/)
  await panel.act({ verb: 'enforce', plugin: 'closed' })
  assert.match((await user.stakeout(['contract', 'show', 'closed'])).stdout, /enforce: true/)
})

test("a scan's verdict needs attention with no finding, until the command clears it", async t => {
  const user = new Scratch()
  const dir = user.plugin('notes', '')
  const suspicions = [{ rule: 'secret-leak', file: 'index.js', line: 3, message: 'Sends a key away.' }]
  const footprint = { hash: 'abc', verdict: 'block', complete: true, can: ['network'], libraries: [], suspicions }
  keepInstallation(user.state, 'notes', { dir, stamp: '', scanner: '', footprint })
  record(user.state, 'status', { plugins: [{ name: 'notes', dir }] })
  const { page } = await visit(t, user)
  await page.getByRole('button', { name: 'notes Its scan found harmful code' }).click()
  await page.getByText('Sends a key away.').waitFor()
  assert.equal((await user.stakeout(['contract', 'clear', 'notes'])).code, 0)
  await page.getByText('Quiet').waitFor()
})

test('on a million events the timeline draws a screenful, reaches the oldest, filters, and stays live', async t => {
  const user = new Scratch()
  flood(user.state, 1_000_000)
  const { panel, page } = await visit(t, user)
  const view = await viewOf(page, 'Timeline')
  const list = view.getByRole('listbox')
  const row = name => list.getByRole('option', { name }).waitFor()
  await view.getByText('1,000,000 events').waitFor()
  await row('/file-999999.md')
  await list.press('End')
  await list.getByRole('option', { name: '/file-0.md', selected: true }).waitFor()
  await list.evaluate(scroller => scroller.scrollTo(0, (scroller.scrollHeight - scroller.clientHeight) / 2))
  await row('/file-500000.md')
  assert.ok((await list.getByRole('option').count()) < 40)

  record(user.state, 'event', { target: '/arrived-while-paused' })
  await view.getByRole('button', { name: 'Show 1 new' }).waitFor()
  await row('/file-500000.md')
  await view.getByRole('button', { name: 'Show 1 new' }).click()
  record(user.state, 'event', { target: '/arrived-while-live' })
  await row('/arrived-while-live')

  await view.getByRole('checkbox').check()
  await view.getByText('1,000 events').waitFor()
  await view.getByRole('searchbox').fill('FILE-12007.')
  await row('Flagged /home/user/project/part-76/file-12007.md')
  await view.getByRole('combobox', { name: 'Kind' }).selectOption({ label: 'File change' })
  await view.getByText('Nothing matches these filters').waitFor()
  assert.equal(await panel.ask('report', { format: 'csv' }), null)
})

test('a port that is no number, or is taken, is an error that says so', async () => {
  const ports = { http: /expected 0 to 65535/, [await listen(createServer())]: /is in use/ }
  for (const [port, cause] of Object.entries(ports)) {
    const { code, stderr } = await new Scratch().stakeout(['panel', '--port', port])
    assert.equal(code, 2)
    assert.match(stderr, cause)
  }
})
