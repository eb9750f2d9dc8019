import type { Command } from 'commander'
import { UserError } from '../../evidence/words.ts'
import { loadWork } from '../load-work.ts'
import { withOutputOptions } from '../scan-output.ts'
import { ISOLATIONS } from '../trial/plan.ts'
import type { TrialOptions } from '../work/trial.ts'

const MAX_SECONDS = 86_400

function seconds(flag: string, least: number): (text: string) => number {
  return text => {
    if (/^\d+(?:\.\d+)?$/.test(text) && Number(text) >= least && Number(text) <= MAX_SECONDS) return Number(text)
    throw new UserError(`${flag} ${text}: expected a number of seconds, from ${least} to ${MAX_SECONDS}`)
  }
}

function isolations(text: string, earlier: string[] = []): string[] {
  const unknown = text.split(',').find(name => !ISOLATIONS.some(known => known === name))
  if (unknown !== undefined) throw new UserError(`--without ${unknown}: expected ${ISOLATIONS.join(', ')}`)
  return [...earlier, ...text.split(',')]
}

export function register(program: Command): void {
  const command = program
    .command('trial')
    .description('run a plugin against decoys, in an isolated throwaway DSH, and say what it did')
    .argument('<target>', 'a folder, a tarball, name@version, npm:name, or a GitHub or git URL')
    .argument('[newer]', 'a later version, to see what changed')
    .option('--timeout <seconds>', 'when the plugin is stopped', seconds('--timeout', 1), 15)
    .option(
      '--linger <seconds>',
      'stop this long after its last tool, command or route, not only at the limit',
      seconds('--linger', 0),
    )
    .option('--patch <file>', "a patch layer, such as the plugin's config. The plugin can read it")
    .option('--without <isolation>', `leave out ${ISOLATIONS.join(', ')} (repeatable)`, isolations)
    .option('--unisolated', 'run even if no isolation is available')
    .addOption(
      program
        .createOption('--fail-on <outcome>', 'the mildest outcome that exits 1')
        .choices(['block', 'warn'])
        .default('block'),
    )
  withOutputOptions(command).action((target: string, newer: string | undefined, options: TrialOptions) =>
    loadWork<typeof import('../work/trial.ts')>('trial').trial(
      newer === undefined ? [target] : [target, newer],
      options,
    ),
  )
}
