/** A player on stdio, and on Streamable HTTP. */
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { LRUCache } from 'lru-cache'
import { stringifyExact } from '../json.ts'
import type { StdioClient } from '../record/stdio.ts'
import { isNotice, isRequest, type Message, messagesIn, parseFrame, refusalOf, type Send } from '../rpc.ts'
import { revisionOf } from '../stateless.ts'
import { lines, tap } from '../transport/framing.ts'
import { SESSION_HEADER } from '../transport/http-link.ts'
import { type Handler, refuse } from '../transport/listener.ts'
import { type Channel, type Fallback, type Playback, Player } from './player.ts'
import type { Questions } from './questions.ts'

const MAX_SESSIONS = 1000
const MAX_WAITING = 10_000

/** Settles when the client has closed its end and has all its answers, or has gone. */
export async function serveStdio(
  playback: Playback,
  { input, output, gone }: StdioClient,
  fallbackFor?: (questions: Questions, push: Send) => Fallback,
): Promise<void> {
  const write = (frame: Message | Message[]): void => void output.write(`${stringifyExact(frame)}\n`)
  const player = new Player(playback, write)
  player.fallback = fallbackFor?.(player.questions, write)
  const channel: Channel = { send: write, garble: text => output.write(`${text}\n`), disconnect: () => input.destroy() }
  const running = new Set<Promise<unknown>>()

  async function receiveBatch(batch: Message[]): Promise<void> {
    const answers: Message[] = []
    const send: Send = message => (isNotice(message) ? write(message) : void answers.push(message))
    await Promise.all(batch.map(message => player.receive(message, { ...channel, send })))
    if (answers.length > 0) write(answers)
  }

  function receive(text: string | undefined): void {
    if (text?.trim() === '' || input.destroyed) return
    const frame = parseFrame(text ?? '')
    if (!frame) return write(refusalOf(text))
    const work = Array.isArray(frame) ? receiveBatch(frame) : player.receive(frame, channel)
    running.add(work)
    void work.then(() => running.delete(work))
  }

  await Promise.race([gone, tap(input, lines(receive))])
  player.questions.hangUp()
  const answered = Promise.race([gone, Promise.all(running)])
  // A live server may never answer, and must not outlive its client.
  await (player.fallback ? player.fallback.close(answered) : answered)
  player.stop()
}

function openStream(response: ServerResponse): ServerResponse {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' }).flushHeaders()
  return response
}

const event = (text: string): string => `event: message\ndata: ${text}\n\n`

class Session {
  readonly player: Player
  #stream: ServerResponse | undefined
  /** What the server has said while the client had no stream open. */
  readonly #waiting: string[] = []

  constructor(playback: Playback) {
    this.player = new Player(playback, message => {
      const text = event(stringifyExact(message))
      if (this.#stream?.destroyed === false) this.#stream.write(text)
      else if (this.#waiting.length < MAX_WAITING) this.#waiting.push(text)
    })
  }

  listen(response: ServerResponse): void {
    this.#stream?.end()
    this.#stream = openStream(response)
    for (const text of this.#waiting.splice(0)) response.write(text)
  }

  async post(messages: Message[], response: ServerResponse): Promise<void> {
    if (messages.some(isRequest)) openStream(response)
    else response.writeHead(202)
    const garble = (text: string): void => void response.write(event(text))
    const channel: Channel = {
      send: message => garble(stringifyExact(message)),
      garble,
      disconnect: () => response.destroy(),
    }
    await Promise.all(messages.map(message => this.player.receive(message, channel)))
    response.end()
  }

  end(): void {
    this.player.stop()
    this.#stream?.end()
    this.#stream = undefined
  }
}

/** All sessions draw on the same recordings, as they did on the same server. */
export function replayService(playback: Playback): { handle: Handler; stop(): void } {
  const sessions = new LRUCache<string, Session>({ max: MAX_SESSIONS, dispose: session => session.end() })
  const sessionless = new Session(playback)
  const handle: Handler = ({ method, headers }, body, response) => {
    const id = headers[SESSION_HEADER]?.toString()
    let session = id === undefined ? sessionless : sessions.get(id)
    if (!session) return refuse(response, 404, 'There is no such session.')
    if (method === 'GET') return session.listen(response)
    if (method === 'DELETE' && sessions.delete(id ?? '')) return void response.end()
    if (method !== 'POST') return refuse(response, 405, 'Use POST, GET or DELETE.')
    const messages = messagesIn(body.toString())
    if (messages.length === 0) return refuse(response, 400, refusalOf(body.toString()))
    if (messages[0]?.method === 'initialize') {
      const created = randomUUID()
      sessions.set(created, (session = new Session(playback)))
      response.setHeader(SESSION_HEADER, created)
    } else if (messages.some(revisionOf)) {
      // A stateless request is a session by itself, and closing its stream withdraws it.
      const single = (session = new Session(playback))
      response.on('close', () => single.end())
    }
    return session.post(messages, response)
  }
  return {
    handle,
    stop() {
      sessions.clear()
      sessionless.end()
    },
  }
}
