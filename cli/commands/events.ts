import type { Command } from 'commander'
import { stateDir } from '../../evidence/home.ts'
import type { JournalReader } from '../../evidence/journal/reader.ts'
import { eventMembers } from '../../evidence/render/event-json.ts'
import { eventText } from '../../evidence/render/journal.ts'
import { summaryText } from '../../evidence/render/summary.ts'
import { standingsOf } from '../../evidence/standing.ts'
import { summarise } from '../../evidence/summary.ts'
import { plural, printable, printableJson } from '../../evidence/text.ts'
import { type Kind, KINDS } from '../../evidence/words.ts'
import { runProgram } from '../program.ts'
import {
  hintIfUnused,
  openJournal,
  printLines,
  type ReadingOptions,
  reportUnread,
  withReadingOptions,
} from '../reading.ts'

interface Options extends ReadingOptions {
  kind?: Kind
  summary?: boolean
}

function* eventLines(reader: JournalReader, { kind, format, ...filter }: Options): Generator<string> {
  const shed = new Map<string, number>()
  for (const line of reader.lines('events', filter)) {
    if (line.type === 'shed') shed.set(line.plugin, (shed.get(line.plugin) ?? 0) + line.count)
    else if ((kind ?? line.kind) === line.kind) yield format === 'jsonl' ? `{${eventMembers(line)}}` : eventText(line)
  }
  for (const [plugin, count] of shed)
    console.error(
      `stakeout: ${plural(count, 'call')} by ${printable(plugin)} came in a flood and were shed: counted, with no event`,
    )
}

function summaryLines(reader: JournalReader, options: Options): string[] {
  const findings = reader.findings(options).filter(({ cleared }) => !cleared)
  const summaries = summarise(reader, findings, options)
  const names = new Set(summaries.map(({ plugin }) => plugin))
  const watched = [...reader.lines('runs')].flatMap(({ plugins }) => plugins).filter(({ name }) => names.has(name))
  return standingsOf(stateDir(), watched, summaries).map(plugin =>
    options.format === 'jsonl' ? printableJson(plugin) : `${summaryText(plugin)}\n`,
  )
}

export function register(program: Command): void {
  withReadingOptions(program.command('events').description('list what plugins did, oldest first'))
    .addOption(program.createOption('--kind <kind>', 'only this kind').choices(KINDS))
    .addOption(program.createOption('--summary', 'one account for each plugin').conflicts('kind'))
    .action(async (options: Options) => {
      const reader = openJournal('events', 'findings')
      const count = await printLines(options.summary ? summaryLines(reader, options) : eventLines(reader, options))
      if (count === 0 && options.format === 'text') console.log('No events.')
      if (options.format === 'text') hintIfUnused()
      reportUnread(reader)
    })
}

export const start = (): void => runProgram(register)
