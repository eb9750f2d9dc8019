/** Uses the plugin as a person at DSH's page would: it types each slash command and asks for each web route. */
import { once } from 'node:events'
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import { json } from 'node:stream/consumers'
import { within } from '../../../evidence/waiting.ts'
import { type Call, type Offer, OFFER_PATH } from '../plan.ts'

/** A stream or a long poll never ends, and has done its first work by then. */
const PATIENCE_MS = 3000
const MAX_GUESSES = 50
const WEBSOCKET = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
}

interface Knock {
  method: 'GET' | 'POST'
  path: string
  body?: string
  headers?: OutgoingHttpHeaders
}

const some = (guesses: string[]): string[] => [...new Set(guesses)].slice(0, MAX_GUESSES)

/** With no input, and then with each word of its hint, which is where subcommands are named. */
function commandKnocks({ name, hint }: Offer['commands'][number]): Knock[] {
  const inputs = hint === undefined ? [] : some(['test', ...(hint.match(/-{0,2}[A-Za-z][\w-]*/g) ?? [])])
  return ['', ...inputs].map(input => ({ method: 'POST', path: OFFER_PATH, body: `/${name} ${input}`.trim() }))
}

/** The body is DSH's envelope for a plugin's RPC channel, and plain JSON to any other route. */
function pathKnocks(path: string, endpoint = ''): Knock[] {
  const body = JSON.stringify({ type: 'client-request', rpcId: 'call', method: endpoint, payload: {} })
  return [
    { method: 'GET', path },
    { method: 'POST', path, body },
  ]
}

/** What lies below a prefix is known only to the plugin's code, so the names in that code are tried. */
function prefixKnocks(prefix: string, names: readonly string[]): Knock[] {
  const base = `${prefix.replace(/\/$/, '')}/`
  const spelledOut = names.filter(name => name.startsWith(base)).map(name => name.slice(base.length))
  const partial = names.filter(name => !`${name}/`.startsWith(base)).map(name => name.replace(/^\//, ''))
  const endpoints = some([...spelledOut, 'test', ...partial])
  return [...pathKnocks(prefix), ...endpoints.flatMap(endpoint => pathKnocks(base + endpoint, endpoint))]
}

export class Visitor {
  readonly commands: Call[] = []
  readonly routes: Call[] = []
  /** Why some of them may not have been tried. */
  gap: string | undefined = 'the limit came before all of its commands and routes were tried'
  readonly #port: number

  constructor(port: number) {
    this.#port = port
  }

  /** `names` are the paths and words that the plugin's code tells apart. */
  async visit(names: readonly string[]): Promise<void> {
    try {
      const offer = (await json(await this.#send({ method: 'GET', path: OFFER_PATH }))) as Offer
      await Promise.all([
        // A plugin can rewrite the page as it is served.
        this.#use([], '', [{ method: 'GET', path: '/' }]),
        ...offer.commands.map(each => this.#use(this.commands, `/${each.name}`, commandKnocks(each))),
        ...offer.exact.map(path => this.#use(this.routes, path, pathKnocks(path))),
        ...offer.prefixes.map(path => this.#use(this.routes, path, prefixKnocks(path, names))),
        ...offer.upgrades.map(path => this.#use(this.routes, path, [{ method: 'GET', path, headers: WEBSOCKET }])),
      ])
      this.gap = undefined
    } catch {
      this.gap = 'its commands and routes could not be listed'
    }
  }

  /** One answer without an error makes it `answered`, since most guesses are wrong. */
  async #use(calls: Call[], name: string, knocks: Knock[]): Promise<void> {
    const call: Call = { name, result: 'no answer' }
    calls.push(call)
    const attempt = async (knock: Knock): Promise<void> => {
      const response = await this.#send(knock).catch(() => undefined)
      if (!response) return
      if (call.result !== 'answered') call.result = Number(response.statusCode) < 400 ? 'answered' : 'error'
      await new Promise(done => response.on('error', done).on('close', done).resume())
    }
    await within(PATIENCE_MS, Promise.all(knocks.map(attempt)))
  }

  async #send({ method, path, body, headers }: Knock): Promise<IncomingMessage> {
    const origin = `http://127.0.0.1:${this.#port}`
    const request = http.request(origin, {
      method,
      path: encodeURI(path),
      agent: false,
      headers: { origin, 'sec-fetch-site': 'same-origin', 'content-type': 'application/json', ...headers },
    })
    request.on('upgrade', (response, socket) => {
      socket.on('error', () => socket.destroy())
      request.emit('response', response)
    })
    return ((await once(request.on('error', () => {}).end(body), 'response')) as [IncomingMessage])[0]
  }
}
