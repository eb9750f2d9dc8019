/** Recording for a client on standard input and output. */
import { PassThrough, type Readable, type Writable } from 'node:stream'
import type { CassetteWriter } from '../cassette/writer.ts'
import { stringifyExact } from '../json.ts'
import { cancelledBy, isHandshake, isNotice, isRequest, type Message } from '../rpc.ts'
import { lines, tap } from '../transport/framing.ts'
import { HttpLink } from '../transport/http-link.ts'
import type { HttpTarget } from '../transport/link.ts'
import { ServerProcess } from '../transport/server-process.ts'
import { FIRST_ANSWER_MS, NEXT_ANSWER_MS } from '../patience.ts'
import { within } from '../../evidence/waiting.ts'

export interface StdioClient {
  input: Readable
  output: Writable
  /** Settles when the client cannot hear us any more, or we are told to stop. */
  gone: Promise<unknown>
}

/** The input is read this far ahead, or a server that has stopped reading would hide that the client has gone. */
const INPUT_AHEAD = 32 * 1024 ** 2

/** The client's requests that await an answer. */
class Outstanding {
  /** Each id, with whether it is a handshake's. */
  readonly #ids = new Map<unknown, boolean>()
  #answers = 0
  #onAnswer: (() => void) | undefined

  asked(messages: Message[]): void {
    for (const message of messages) {
      if (isRequest(message)) this.#ids.set(message.id, isHandshake(message.method))
      else this.#ids.delete(cancelledBy(message))
    }
  }

  answered(messages: Message[]): void {
    for (const message of messages) {
      if (isNotice(message) || !this.#ids.delete(message.id)) continue
      this.#answers++
      this.#onAnswer?.()
    }
  }

  /** A script may close its end and still want its answers. Waits for as long as they keep coming. */
  async drain(over: Promise<unknown>): Promise<void> {
    for (let seen = -1; this.#ids.size > 0 && seen < this.#answers;) {
      seen = this.#answers
      const next = new Promise<void>(resolve => (this.#onAnswer = resolve))
      const isStarting = seen === 0 && [...this.#ids.values()].includes(true)
      await within(isStarting ? FIRST_ANSWER_MS : NEXT_ANSWER_MS, Promise.race([next, over]))
    }
  }
}

/** Passes bytes on unchanged, each chunk before it is looked at. Gives the server's exit code, or 0 if we stopped it. */
export async function recordProcess(
  command: readonly string[],
  writer: CassetteWriter,
  { input, output, gone }: StdioClient,
  onLog: (line: string) => void,
): Promise<number> {
  const server = await ServerProcess.start(command, onLog)
  const outstanding = new Outstanding()
  input.pipe(new PassThrough({ highWaterMark: INPUT_AHEAD })).pipe(server.input)
  server.output.pipe(output, { end: false })
  const heard = tap(
    server.output,
    lines(text => outstanding.answered(writer.text('server', text))),
  )
  const said = tap(
    input,
    lines(text => outstanding.asked(writer.text('client', text))),
  )

  const over = Promise.race([gone, server.exited])
  await Promise.race([over, said.then(() => outstanding.drain(over))])
  void gone.then(() => server.stop(true))
  await server.stop()
  await heard
  return server.exited
}

/** Joins a stdio client to an HTTP server. */
export async function recordBridged(
  target: HttpTarget,
  writer: CassetteWriter,
  { input, output, gone }: StdioClient,
): Promise<void> {
  const outstanding = new Outstanding()
  const link = new HttpLink(target, {
    onText(text, route) {
      const messages = writer.text('server', text, route)
      outstanding.answered(messages)
      for (const message of messages) output.write(`${stringifyExact(message)}\n`)
    },
  })
  const said = tap(
    input,
    lines(text => {
      const messages = writer.text('client', text)
      outstanding.asked(messages)
      for (const message of messages) link.send(message)
    }),
  )
  await Promise.race([gone, said.then(() => outstanding.drain(gone))])
  await link.close()
}
