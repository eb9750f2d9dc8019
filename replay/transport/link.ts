/** A line to a live server, whichever transport it has. */
import { stringifyExact } from '../json.ts'
import type { Message } from '../rpc.ts'
import type { Route } from '../cassette/format.ts'
import { lines, tap } from './framing.ts'
import { ServerProcess } from './server-process.ts'

export interface HttpTarget {
  url: string
  headers: Record<string, string>
}

export type Target = { command: readonly string[] } | HttpTarget

export interface Link {
  send(message: Message): void
  close(): Promise<void>
}

export interface LinkEvents {
  /** A line or body from the server, or `undefined` for one past the limit. */
  onText(text: string | undefined, route?: Route): void
  /** A line of the server's standard error. */
  onLog(line: string): void
  /** The server has gone. */
  onEnd(reason: string): void
}

export async function stdioLink(command: readonly string[], events: LinkEvents): Promise<Link> {
  const server = await ServerProcess.start(command, events.onLog)
  void tap(server.output, lines(events.onText))
  void server.exited.then(async code => {
    await server.stop()
    events.onEnd(`the server exited with code ${code}`)
  })
  return {
    send: message => void server.input.write(`${stringifyExact(message)}\n`),
    close: () => server.stop(),
  }
}
