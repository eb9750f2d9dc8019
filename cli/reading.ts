/** What the commands that read the journal share. */
import { once } from 'node:events'
import type { Command } from 'commander'
import { attempt, disk } from '../evidence/disk.ts'
import { stateDir } from '../evidence/home.ts'
import { JournalReader } from '../evidence/journal/reader.ts'
import type { Stream } from '../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../evidence/journal/segments.ts'
import { plural, printable } from '../evidence/text.ts'
import { UserError } from '../evidence/words.ts'

export interface ReadingOptions {
  plugin?: string
  since?: number
  format: 'text' | 'jsonl'
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const BATCH = 64 * 1024

function timeIn(text: string): number {
  const [, amount, unit = ''] = /^(\d+)([smhd])$/.exec(text) ?? []
  if (amount) return Math.max(0, Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0))
  const [day] = /^\d{4}-\d\d-\d\d/.exec(text) ?? []
  // `Date.parse` takes 30 February for a day in March.
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : Number.NaN
}

export const timeParser =
  (flag: string) =>
  (text: string): number => {
    const time = timeIn(text)
    if (Number.isNaN(time))
      throw new UserError(`${flag} ${text}: expected an age such as 30m, 12h or 7d, or an ISO date`)
    return time
  }

export function withFilterOptions(command: Command): Command {
  return command
    .option('--plugin <name>', 'only this plugin')
    .option('--since <when>', 'an age such as 30m, 12h or 7d, or an ISO date', timeParser('--since'))
}

export function withReadingOptions(command: Command): Command {
  return withFilterOptions(command).addOption(
    command.createOption('--format <format>').choices(['text', 'jsonl']).default('text'),
  )
}

/**
 * Nearly all of a long read's garbage is young, and V8 would go on doubling the room for it, to no gain. A short one is
 * spared the flag, since V8 then refuses all cached code.
 */
export function keepHeapSmall(journals: readonly string[], streams: readonly Stream[]): void {
  const isLong = (dir: string): boolean => streams.some(stream => attempt(() => segmentsOf(dir, stream).length > 1))
  if (journals.some(isLong)) process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1')
}

/** This user's journal, of which these streams will be read. */
export function openJournal(...streams: Stream[]): JournalReader {
  keepHeapSmall([journalDir(stateDir())], streams)
  return new JournalReader(stateDir())
}

/** Prints in batches, no faster than the reader takes them, with `end` after each piece. Returns how many there were. */
export async function print(pieces: Iterable<string>, end = ''): Promise<number> {
  let batch = ''
  let count = 0
  for (const piece of pieces) {
    count++
    if ((batch += piece + end).length < BATCH) continue
    if (!process.stdout.write(batch)) await once(process.stdout, 'drain')
    batch = ''
  }
  process.stdout.write(batch)
  return count
}

export const printLines = (lines: Iterable<string>): Promise<number> => print(lines, '\n')

/** An empty list is good news only if something was watched. */
export function hintIfUnused(): void {
  if (!disk.existsSync(journalDir(stateDir())))
    console.error(
      `stakeout: nothing has been recorded in ${printable(stateDir())}. Start DSH with "stakeout run -- dsh …".`,
    )
}

export function reportUnread({ damaged, newer, failure }: Pick<JournalReader, 'damaged' | 'newer' | 'failure'>): void {
  if (failure) throw new UserError(`the journal could not be read in full: ${failure}`)
  if (damaged > 0) console.error(`stakeout: skipped ${plural(damaged, 'damaged line')} of the journal`)
  if (newer > 0)
    console.error(`stakeout: skipped ${plural(newer, 'line')} written by a later release; update stakeout to read them`)
}
