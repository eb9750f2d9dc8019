import type { Command } from 'commander'
import { profileWork, withProfile } from '../profiles/command.ts'

export function register(program: Command): void {
  withProfile(program.command('init'))
    .description('install this copy in a DSH profile, or refresh it there')
    .action(({ profile }: { profile: string }) => profileWork().init(profile))
}
