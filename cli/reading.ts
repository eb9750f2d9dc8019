/** What the commands that read the journal share. */
import { once } from 'node:events'
import type { Command } from 'commander'
import type { JournalReader } from '../evidence/journal/reader.ts'
import { plural } from '../evidence/text.ts'
import { UserError } from '../evidence/words.ts'

export interface ReadingOptions {
  plugin?: string
  since?: number
  format: 'text' | 'jsonl'
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const BATCH = 64 * 1024

function parseSince(text: string): number {
  const [, amount, unit = ''] = /^(\d+)([smhd])$/.exec(text) ?? []
  const time = amount
    ? Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0)
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text)
      : Number.NaN
  if (Number.isNaN(time)) throw new UserError(`--since ${text}: expected an age such as 30m, 12h or 7d, or an ISO date`)
  return time
}

export function withReadingOptions(command: Command): Command {
  return command
    .option('--plugin <name>', 'only this plugin')
    .option('--since <when>', 'an age such as 30m, 12h or 7d, or an ISO date', parseSince)
    .addOption(command.createOption('--format <format>').choices(['text', 'jsonl']).default('text'))
}

/** Prints in batches, no faster than the reader takes them. Returns how many there were. */
export async function printLines(lines: Iterable<string>): Promise<number> {
  let batch = ''
  let count = 0
  for (const line of lines) {
    count++
    if ((batch += `${line}\n`).length < BATCH) continue
    if (!process.stdout.write(batch)) await once(process.stdout, 'drain')
    batch = ''
  }
  process.stdout.write(batch)
  return count
}

export function reportUnread({ damaged, newer, failure }: JournalReader): void {
  if (failure) throw new UserError(`the journal could not be read in full: ${failure}`)
  if (damaged > 0) console.error(`stakeout: skipped ${plural(damaged, 'damaged line')} of the journal`)
  if (newer > 0)
    console.error(`stakeout: skipped ${plural(newer, 'line')} written by a later release; update stakeout to read them`)
}
