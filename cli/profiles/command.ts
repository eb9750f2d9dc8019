/** What the commands that change a profile share. */
import type { Command } from 'commander'
import { checkProfileName } from '../install.ts'
import { loadWork } from '../load-work.ts'

export const profileWork = (): typeof import('../work/profile.ts') => loadWork('profile')

export const withProfile = (command: Command): Command =>
  command.requiredOption('--profile <name>', 'the profile, such as web or headless', checkProfileName)
