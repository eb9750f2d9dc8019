import type { Command } from 'commander'
import type { AddOptions } from '../profiles/add.ts'
import { profileWork, withProfile } from '../profiles/command.ts'

export function register(program: Command): void {
  withProfile(program.command('add'))
    .description('scan a plugin, ask, take a snapshot, and install exactly what was scanned')
    .argument('<target>', 'a folder, a tarball, name@version, npm:name, or a GitHub or git URL')
    .option('-y, --yes', 'do not ask')
    .option('--force', 'go on although the scan blocks it or is incomplete')
    .addOption(
      program
        .createOption('--fail-on <result>', 'the mildest result that is refused')
        .choices(['block', 'review'])
        .default('block'),
    )
    .option('--ref <ref>', 'a git branch, tag or commit')
    .option('--registry <url>', "the npm registry; by default, npm's own setting")
    .action((target: string, options: AddOptions) => profileWork().add(target, options))
}
