import type { Command } from 'commander'
import type { JournalReader } from '../../evidence/journal/reader.ts'
import { decisionText } from '../../evidence/render/calls.ts'
import { isoTime } from '../../evidence/render/iso-time.ts'
import { printableJson } from '../../evidence/text.ts'
import { type Decision, DECISIONS, rankOf } from '../../evidence/words.ts'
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
  session?: string
  decision: Decision
}

function* linesOf(reader: JournalReader, { plugin, since, session, decision, format }: Options): Generator<string> {
  for (const line of reader.lines('calls', { since })) {
    if (line.type !== 'decision' || rankOf(line.decision) < rankOf(decision)) continue
    if ((plugin ?? line.owner) !== line.owner) continue
    if (session !== undefined && session !== line.session && session !== line.parentSession) continue
    const { v: _version, type: _type, time, ...fields } = line
    yield format === 'text' ? decisionText(line) : printableJson({ time: isoTime(time), ...fields })
  }
}

export function register(program: Command): void {
  withReadingOptions(program.command('calls').description("list the decisions on the model's tool calls"))
    .option('--session <id>', 'only this DSH session, with its subagents')
    .addOption(
      program.createOption('--decision <least>', 'only this and graver ones').choices(DECISIONS).default('allow'),
    )
    .action(async (options: Options) => {
      const reader = openJournal('calls')
      const count = await printLines(linesOf(reader, options))
      if (count === 0 && options.format === 'text') console.log('No tool calls.')
      if (options.format === 'text') hintIfUnused()
      reportUnread(reader)
    })
}

export const start = (): void => runProgram(register)
