import type { Command } from 'commander'
import { dshHome } from '../../evidence/home.ts'
import { shellWord } from '../../evidence/text.ts'
import { checkProfileName, install, standingIn } from '../install.ts'

const OUTCOMES = { absent: 'Installed in', stale: 'Refreshed in', current: 'Already up to date in' }

export function register(program: Command): void {
  program
    .command('init')
    .description('install this copy in a DSH profile, or refresh it there')
    .requiredOption('--profile <name>', 'the profile, such as web or headless', checkProfileName)
    .action(({ profile }: { profile: string }) => {
      const standing = standingIn(dshHome(), profile)
      if (standing !== 'current') install(dshHome(), profile)
      console.log(
        `${OUTCOMES[standing]} profile ${profile}. Start DSH with:\n  stakeout run -- dsh --profile ${shellWord(profile)}`,
      )
    })
}
