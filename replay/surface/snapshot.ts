/** A server's tools, as a file to review and to keep in Git. */
import * as z from 'zod/mini'
import { writeAtomically } from '../../evidence/disk.ts'
import { printableJson } from '../../evidence/text.ts'
import { validate } from '../../evidence/validate.ts'
import { dig } from '../../evidence/values.ts'
import { messageOf, UserError } from '../../evidence/words.ts'
import { readWhole } from '../cassette/reader.ts'
import { parseExact, stringifyExact } from '../json.ts'

const SNAPSHOT_VERSION = 1
const MAX_SNAPSHOT_BYTES = 64 * 1024 ** 2

const snapshotSchema = z.strictObject({
  type: z.literal('snapshot'),
  v: z.literal(SNAPSHOT_VERSION),
  salt: z.string(),
  server: z.optional(z.unknown()),
  instructions: z.optional(z.unknown()),
  tools: z.array(z.looseObject({ name: z.string() })),
})

export type Snapshot = z.output<typeof snapshotSchema>

/** Takes a surface that was redacted with this salt. @throws UserError if a tool has no name. */
export function snapshotOf(
  { server, instructions, tools }: Partial<Record<keyof Snapshot, unknown>>,
  salt: string,
): Snapshot {
  const fields = { type: 'snapshot', v: SNAPSHOT_VERSION, salt, server, instructions, tools }
  const snapshot = validate(snapshotSchema, fields, "the server's list")
  snapshot.tools.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)))
  return snapshot
}

/** @throws UserError that names the file and what is wrong with it. */
export function readSnapshot(path: string): Snapshot {
  const text = new TextDecoder().decode(readWhole(path, 'snapshot', MAX_SNAPSHOT_BYTES))
  let json: unknown
  try {
    json = parseExact(text)
  } catch (error) {
    // The parser's own message quotes the text.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1]
    const where = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : ''
    throw new UserError(`${path} is not valid JSON${where}.`)
  }
  if (Number(dig(json, 'v')) > SNAPSHOT_VERSION)
    throw new UserError(`${path} is of a later version. Update stakeout to read it.`)
  return validate(snapshotSchema, json, path)
}

/** Hidden characters are spelled out, so that a reviewer of the file sees them. */
export function writeSnapshot(path: string, snapshot: Snapshot): void {
  const text = stringifyExact(snapshot, 2).replace(/[^\n -~]+/g, run => printableJson(run).slice(1, -1))
  if (Buffer.byteLength(text) >= MAX_SNAPSHOT_BYTES)
    throw new UserError('The tools are over the limit of 64 MiB for a snapshot.')
  writeAtomically(path, `${text}\n`)
}
