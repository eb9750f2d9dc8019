import type { Command } from 'commander'
import type { Finding } from '../../evidence/journal/records.ts'
import { findingText, publicFinding } from '../../evidence/render/journal.ts'
import { tally } from '../../evidence/render/status.ts'
import { printableJson } from '../../evidence/text.ts'
import { type Rule, RULES } from '../../evidence/words.ts'
import { runProgram } from '../program.ts'
import {
  hintIfUnused,
  openJournal,
  printLines,
  type ReadingOptions,
  reportUnread,
  withReadingOptions,
} from '../reading.ts'

function* linesOf(findings: readonly Finding[], format: ReadingOptions['format']): Generator<string> {
  for (const finding of findings)
    yield format === 'jsonl' ? printableJson(publicFinding(finding)) : `${findingText(finding)}\n`
  if (format === 'text') yield findings.length > 0 ? `${tally(findings)}.` : 'No findings.'
}

export function register(program: Command): void {
  withReadingOptions(program.command('findings').description('list the red lines that plugins crossed'))
    .addOption(program.createOption('--rule <rule>', 'only this rule').choices(RULES))
    .option('--all', 'include those that were cleared')
    .action(async ({ rule, all, format, ...filter }: ReadingOptions & { rule?: Rule; all?: boolean }) => {
      const reader = openJournal('findings')
      const findings = reader
        .findings(filter)
        .filter(finding => (all || !finding.cleared) && (rule ?? finding.rule) === finding.rule)
      await printLines(linesOf(findings, format))
      if (format === 'text') hintIfUnused()
      reportUnread(reader)
    })
}

export const start = (): void => runProgram(register)
