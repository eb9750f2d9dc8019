/**
 * How a recorder or a replay tells DSH's plugin where a call is in its cassette, since DSH's client passes on no `_meta`.
 * The plugin keeps a mailbox file while a call runs. With no mailbox, nothing is written.
 */
import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { attempt, withFile, writeAll } from '../evidence/disk.ts'
import { referenceFields } from '../evidence/journal/cassette-line.ts'
import { dig } from '../evidence/values.ts'
import { canonical } from './json.ts'
import { type Message, nameIn } from './rpc.ts'

const receiptSchema = z.object({ v: z.literal(1), call: z.string(), ...referenceFields })

export type Reference = Omit<z.output<typeof receiptSchema>, 'v' | 'call'>

const MAX_TOOL_NAME = 64
const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')

export const receiptsDir = (state: string): string => join(state, 'mcp', 'receipts')
export const mailboxOf = (dir: string, hostPid: number): string => join(dir, `${hostPid}.jsonl`)

/** The name that DSH gives a server's tool. */
export function nameInDsh(server: string, tool: string): string {
  const joined = `mcp__${server}__${tool}`
  const plain = joined.replace(/[^\w-]/g, '_')
  if (plain === joined && plain.length <= MAX_TOOL_NAME) return plain
  const suffix = `_${sha256(`${server}\0${tool}`).slice(0, 12)}`
  return plain.slice(0, MAX_TOOL_NAME - suffix.length) + suffix
}

/** Tells apart the calls that run at one time. It stays in the mailbox, and is no part of the journal. */
export const callDigest = (toolInDsh: string, args: unknown): string =>
  sha256(toolInDsh + canonical(typeof args === 'object' && args !== null ? args : {}))

/** Leaves a receipt for a tool call, with the process that started this one. */
export function leaveReceipt(dir: string, request: Message, reference: Reference): void {
  if (request.method !== 'tools/call') return
  attempt(() =>
    withFile(mailboxOf(dir, process.ppid), constants.O_WRONLY | constants.O_APPEND, fd => {
      const call = callDigest(nameInDsh(reference.server, nameIn(request) ?? ''), dig(request.params, 'arguments'))
      writeAll(fd, `${JSON.stringify({ v: 1, call, ...reference })}\n`)
    }),
  )
}

export function parseReceipt(line: string): [call: string, reference: Reference] | undefined {
  const { data } = receiptSchema.safeParse(attempt(() => JSON.parse(line)))
  if (!data) return undefined
  const { v: _version, call, ...reference } = data
  return [call, reference]
}
