// The two servers of the panel: real `dsh web`, and `stakeout panel`.
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { shellWord } from '../../evidence/text.ts'
import { openPage } from './browser.ts'
import { Dsh } from './dsh.ts'
import { NODE, until } from './scratch.ts'

/** A request with exactly these headers, which `fetch` would not allow. */
export function send(url, { method = 'POST', path, headers = {}, body } = {}) {
  return new Promise((resolve, reject) => {
    const options = { method, headers: { 'content-type': 'application/json', ...headers }, ...(path && { path }) }
    request(url, options, async response =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    )
      .on('error', reject)
      .end(body)
  })
}

/** Waits for the address that a server prints. `wrap` makes a request's body, and `unwrap` finds the reply in the answer. */
async function serving({ child, output, done }, wrap, unwrap) {
  const url = await until(() => {
    if (child.exitCode !== null) throw new Error(`The server ended: ${output.stdout}${output.stderr}`)
    return /(http:\/\/127\.0\.0\.1:\d+)\/?\s/.exec(output.stdout)?.[1]
  }, "the server's address")
  const post = (endpoint, payload = {}, headers?) =>
    send(`${url}/stakeout/${endpoint}`, { headers, body: JSON.stringify(wrap(endpoint, payload)) })

  /** What the page would be told. Rejects with the panel's refusal. */
  async function ask(endpoint, payload?, headers?) {
    const reply = unwrap(JSON.parse((await post(endpoint, payload, headers)).body))
    if (!reply.ok) throw new Error(reply.error.message)
    return reply.value
  }

  return {
    url,
    child,
    output,
    post,
    ask,
    act: async (action, headers?) => ask('act', { action, digest: (await ask('plan', action)).digest }, headers),
    stop: () => (child.kill(), done),
  }
}

/** `stakeout panel` over a scratch user's journal. With `terminal`, what is written to `child.stdin` is typed into one. */
export function servePanel(scratch, { terminal = false, args = [] } = {}) {
  const command = [NODE, scratch.cli, 'panel', ...args]
  const inTerminal =
    process.platform === 'darwin'
      ? ['-q', '/dev/null', ...command]
      : ['-qec', `exec ${command.map(shellWord).join(' ')}`, '/dev/null']
  const started = terminal ? scratch.start('script', inTerminal) : scratch.start(command[0], command.slice(1))
  return serving(
    started,
    (_endpoint, payload) => payload,
    reply => reply,
  )
}

export class Web extends Dsh {
  profile = 'web'

  /** Starts `dsh web`. `launcher: false` starts it without the preload. */
  serve({ launcher = true, env = {} } = {}) {
    const args = ['web', '--no-open', '--port', '0']
    return serving(
      launcher ? this.start(NODE, [this.cli, 'run', '--', 'dsh', ...args], env) : this.start('dsh', args, env),
      (method, payload) => ({ type: 'client-request', rpcId: 'test', method, payload }),
      ({ result }) => result,
    )
  }
}

/** DSH's page, past the notice that it shows on a first visit. */
export async function openDsh(url, options?) {
  const page = await openPage(url, options)
  const notice = page.getByRole('button', { name: /^(Continue|继续)$/ })
  await page.addLocatorHandler(notice, () => notice.click())
  return page
}

/** Opens the panel from DSH's sidebar. */
export async function openPanel(page) {
  await page.getByRole('button', { name: /^Stakeout/ }).click()
  return page.getByRole('dialog', { name: 'Stakeout' })
}
