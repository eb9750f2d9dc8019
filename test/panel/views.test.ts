// The views on a real recording, with many plugins, and on a phone's width.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { closeBrowser, openPage, viewOf } from '../support/browser.ts'
import { CLI, NODE, ROOT, Scratch } from '../support/scratch.ts'
import { servePanel } from '../support/web.ts'
import { record } from './journal.ts'

after(closeBrowser)

const EVERYTHING = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')

async function visit(t, user, options?) {
  const panel = await servePanel(user)
  t.after(panel.stop)
  return openPage(panel.url, options)
}

test('a cassette that "mcp record" made of the official server is shown whole, without its secret', async t => {
  const user = new Scratch()
  const client = new Client({ name: 'test', version: '1' })
  const args = [CLI, 'mcp', 'record', 'real', '--', NODE, EVERYTHING]
  await client.connect(
    new StdioClientTransport({ command: NODE, args, cwd: user.work, env: user.env, stderr: 'ignore' }),
  )
  await client.callTool({ name: 'echo', arguments: { message: `<b id=planted> ${user.key}` } })
  await client.callTool({ name: 'absent' })
  const slow = { name: 'trigger-long-running-operation', arguments: { duration: 0.3, steps: 25 } }
  await client.callTool(slow, undefined, { onprogress() {} })
  await client.close()

  const page = await visit(t, user)
  const view = await viewOf(page, 'Cassettes')
  async function opened(name) {
    const exchange = view.locator('details', { has: page.locator('summary', { hasText: name }) })
    await exchange.locator('summary').click()
    return exchange
  }
  const bodiesOf = async exchange => (await exchange.locator('pre').allInnerTexts()).map(text => JSON.parse(text))
  const [asked, ...rest] = await bodiesOf(await opened('echo'))
  assert.match(asked.arguments.message, /^<b id=planted> \[redacted/)
  assert.equal(rest.at(-1).content[0].text, `Echo: ${asked.arguments.message}`)
  assert.match(await (await opened('absent')).innerText(), /Error[^]*not found/)
  const long = await opened(slow.name)
  assert.equal((await bodiesOf(long)).length, 22)
  assert.match(await long.innerText(), /\d more messages/)
  const leaks = (await page.content()).includes(user.key)
  assert.deepEqual([leaks, await page.locator('#planted, .so-note').count(), page.faults], [false, 0, []])
})

test('many plugins come a page at a time, each from its top', async t => {
  const user = new Scratch()
  record(user.state, 'event', ...Array.from({ length: 45 }, (_, at) => ({ plugin: `plugin-${at + 10}` })))
  const view = await viewOf(await visit(t, user), 'Plugins')
  await view.getByRole('button', { name: 'Next' }).click()
  await view.getByRole('article', { name: 'plugin-30' }).waitFor()
  assert.deepEqual([await view.getByRole('article').count(), await view.evaluate(node => node.scrollTop)], [20, 0])
  await view.getByRole('combobox').selectOption({ label: 'plugin-11' })
  await view.getByRole('article', { name: 'plugin-11' }).waitFor()
})

test("on a phone's width the lists cut no short name, and reach their end", async t => {
  const user = new Scratch()
  const event = at => ({ plugin: 'some-plugin', kind: 'net.send', target: `h${at}.example.net`, flagged: true })
  record(user.state, 'event', ...Array.from({ length: 500 }, (_, at) => event(at)))
  record(user.state, 'decision', { tool: 'take_note', owner: 'some-plugin', decision: 'warn', rules: ['owner/held'] })
  const page = await visit(t, user, { viewport: { width: 390, height: 800 } })
  for (const [name, oldest] of Object.entries({ Timeline: 'h0.example.net', 'Tool calls': 'take_note' })) {
    const list = (await viewOf(page, name)).getByRole('listbox')
    await list.getByText('some-plugin').first().waitFor()
    await list.press('End')
    await list.getByRole('option', { name: oldest, selected: true }).waitFor()
    const cut = await list
      .locator('.so-cut')
      .evaluateAll(nodes => nodes.filter(node => node.scrollWidth > node.clientWidth).map(node => node.title))
    assert.deepEqual(cut, [], name)
  }
})
