import type { Command } from 'commander'
import type { CheckOptions } from '../work/check.ts'
import { checkProfileName } from '../install.ts'
import { loadWork } from '../load-work.ts'

export function register(program: Command): void {
  program
    .command('check')
    .description('judge a command, or a stream of tool calls, without running anything')
    .argument(
      '[command]',
      'one command, in quotes; without it, JSON lines {tool, arguments, cwd} are read from the input',
    )
    .addOption(
      program.createOption('--shell <shell>', "the command's language").choices(['bash', 'pwsh']).default('bash'),
    )
    .option('--cwd <dir>', 'the workspace (default: this folder)')
    .option('--profile <name>', "also apply this profile's config", checkProfileName)
    .addOption(program.createOption('--format <format>').choices(['text', 'jsonl']).default('text'))
    .action((command: string | undefined, options: CheckOptions) =>
      loadWork<typeof import('../work/check.ts')>('check').check(command, options),
    )
}
