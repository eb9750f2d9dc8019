/** What `record` and `replay` share: a client on stdio or on loopback, and receipts for DSH. */
import { resolve } from 'node:path'
import { UserError } from '../../evidence/words.ts'
import { leaveReceipt, type Reference } from '../../replay/receipts.ts'
import type { StdioClient } from '../../replay/record/stdio.ts'
import type { Message } from '../../replay/rpc.ts'
import { type Handler, listenOnLoopback } from '../../replay/transport/listener.ts'
import type { ReceiptOptions } from './options.ts'

const toldToStop = (): Promise<unknown> =>
  new Promise(stop => ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach(signal => process.on(signal, stop)))

export async function overStdio<T>(serve: (client: StdioClient) => Promise<T>): Promise<T> {
  const { stdin: input, stdout: output } = process
  // Other commands exit at once when their reader goes. These have a server to stop and a cassette to close.
  const unheard = new Promise(stop => output.removeAllListeners('error').on('error', stop))
  try {
    return await serve({ input, output, gone: Promise.race([toldToStop(), unheard]) })
  } finally {
    input.destroy()
  }
}

export async function overHttp(port: number, handler: Handler): Promise<void> {
  const stopped = toldToStop()
  const listener = await listenOnLoopback(port, handler)
  console.log(listener.url)
  await stopped
  await listener.close()
}

export type Note = (request: Message, reference: Omit<Reference, 'cassette' | 'server'>) => void

export function receiptsFor(path: string, { receipts, serverName: server }: ReceiptOptions): Note {
  if (receipts === undefined || server === undefined) return () => {}
  const cassette = resolve(path)
  return (request, reference) => leaveReceipt(receipts, request, { cassette, server, ...reference })
}

/** For CI, where a test that records has reached a real server by mistake. */
export function checkRecordingAllowed(): void {
  if (process.env.STAKEOUT_MCP_OFFLINE) throw new UserError('STAKEOUT_MCP_OFFLINE is set, so nothing may be recorded.')
}
