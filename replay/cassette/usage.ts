/** Which recordings replays have played. Each replay adds a line, so that a whole test suite can share one file. */
import { appendFileSync, existsSync } from 'node:fs'
import * as z from 'zod/mini'
import { attempt } from '../../evidence/disk.ts'
import { validate } from '../../evidence/validate.ts'
import { UserError } from '../../evidence/words.ts'
import type { Exchange } from './exchanges.ts'
import { makeRoomFor } from './places.ts'
import { type Cassette, readWhole } from './reader.ts'

const MAX_USAGE_BYTES = 256 * 1024 ** 2
const usageSchema = z.object({ v: z.literal(1), cassette: z.string(), lines: z.array(z.number()) })

export function noteUsage(path: string, cassette: Cassette, played: Iterable<Exchange>): void {
  makeRoomFor(path)
  appendFileSync(
    path,
    `${JSON.stringify({ v: 1, cassette: cassette.digest(), lines: Array.from(played, ({ line }) => line) })}\n`,
  )
}

function notesIn(path: string): z.output<typeof usageSchema>[] {
  const lines = readWhole(path, 'usage file', MAX_USAGE_BYTES).toString().split('\n')
  return lines.flatMap((text, at) =>
    text.trim() === ''
      ? []
      : validate(
          usageSchema,
          attempt(() => JSON.parse(text.trim())),
          `${path}, line ${at + 1}`,
        ),
  )
}

/** @throws UserError if the path holds another kind of file, which a note would damage. */
export function checkUsageFile(path: string): void {
  if (existsSync(path)) notesIn(path)
}

/** @throws UserError unless the file is whole and knows the cassette as it is now: lines move when one is rewritten. */
export function playedLines(path: string, cassette: Cassette): Set<number> {
  const digest = cassette.digest()
  const notes = notesIn(path).filter(note => note.cassette === digest)
  if (notes.length === 0) throw new UserError(`${path} notes no replay of ${cassette.path} as it is now.`)
  return new Set(notes.flatMap(({ lines }) => lines))
}
