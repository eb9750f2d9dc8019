import type { Command } from 'commander'
import { UserError } from '../../evidence/words.ts'
import { profileWork, withProfile } from '../profiles/command.ts'

function parseId(text: string): number {
  if (!/^\d+$/.test(text))
    throw new UserError(`"${text}" is not a snapshot's number. "stakeout profile list" shows them.`)
  return Number(text)
}

export function register(program: Command): void {
  const group = program.command('profile').description("snapshot and restore a profile's plugins and settings")
  withProfile(group.command('snapshot'))
    .description('save the manifest, lockfile, patch layer and installed packages')
    .option('--note <text>', 'shown in the list')
    .action(({ profile, note }: { profile: string; note?: string }) => profileWork().snapshot(profile, note))
  withProfile(group.command('list'))
    .description('list the snapshots, oldest first')
    .addOption(program.createOption('--format <format>').choices(['text', 'json']).default('text'))
    .action(({ profile, format }: { profile: string; format: 'text' | 'json' }) => profileWork().list(profile, format))
  withProfile(group.command('restore'))
    .description('go back to a snapshot, after taking one of what it replaces')
    .argument('[snapshot]', 'its number (default: the latest that differs from the profile)', parseId)
    .action((id: number | undefined, { profile }: { profile: string }) => profileWork().restore(profile, id))
}
