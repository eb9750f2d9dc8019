import type { Command } from 'commander'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { DECISIONS } from '../../evidence/words.ts'
import { runProgram } from '../program.ts'
import { timeParser, withFilterOptions } from '../reading.ts'
import { writeReport } from '../write-report.ts'

export function register(program: Command): void {
  withFilterOptions(program.command('report').description('write an audit report from the journal'))
    .option('--until <when>', 'only what came before this age or date', timeParser('--until'))
    .option('--session <id>', "only this DSH session's tool calls and the run that held it, or this run")
    .option(
      '--source <[name=]dir>',
      "a DSH home or state folder to read instead of this user's; repeat it to merge several",
      (source: string, earlier: string[] = []) => [...earlier, source],
    )
    .addOption(
      program
        .createOption('--format <format>', "by default, what the output file's name says, or text")
        .choices(REPORT_FORMATS),
    )
    .option('-o, --output <file>', 'write the report to a file')
    .addOption(
      program
        .createOption('--fail-on <decision>', 'the mildest open finding or tool decision that exits 1')
        .choices(DECISIONS.filter(decision => decision !== 'allow')),
    )
    .action(writeReport)
}

export const start = (): void => runProgram(register)
