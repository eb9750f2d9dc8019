import type { Command } from 'commander'
import { stateDir } from '../../evidence/home.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { findingText, publicFinding } from '../../evidence/render/journal.ts'
import { tally } from '../../evidence/render/status.ts'
import { printableJson } from '../../evidence/text.ts'
import { type Rule, RULES } from '../../evidence/words.ts'
import { runProgram } from '../program.ts'
import { printLines, type ReadingOptions, reportUnread, withReadingOptions } from '../reading.ts'

export function register(program: Command): void {
  withReadingOptions(program.command('findings').description('list the red lines that plugins crossed'))
    .addOption(program.createOption('--rule <rule>', 'only this rule').choices(RULES))
    .option('--all', 'include those that were cleared')
    .action(async ({ rule, all, format, ...filter }: ReadingOptions & { rule?: Rule; all?: boolean }) => {
      const reader = new JournalReader(stateDir())
      const findings = reader
        .findings(filter)
        .filter(finding => (all || !finding.cleared) && (rule ?? finding.rule) === finding.rule)
      if (format === 'jsonl') await printLines(findings.map(finding => printableJson(publicFinding(finding))))
      else
        await printLines([
          ...findings.map(finding => `${findingText(finding)}\n`),
          findings.length > 0 ? `${tally(findings)}.` : 'No findings.',
        ])
      reportUnread(reader)
    })
}

export const start = (): void => runProgram(register)
