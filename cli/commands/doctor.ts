import type { Command } from 'commander'
import { dshHome } from '../../evidence/home.ts'
import { profilesIn } from '../../evidence/profile.ts'
import { printable, printableJson } from '../../evidence/text.ts'
import { diagnose, type Diagnosis } from '../diagnosis.ts'
import { checkProfileName } from '../install.ts'
import { runProgram } from '../program.ts'

function textOf({ profile, coverage, mode, lastRun, faults }: Diagnosis): string {
  const untried =
    coverage === 'full' && !lastRun
      ? ['  DSH has not run with it yet. This holds when DSH is started with "stakeout run".']
      : []
  const lines = faults.flatMap(({ what, mend }) => [`  - ${what}`, `    ${mend}`])
  return [`Profile ${profile}: coverage ${coverage}${mode ? `, mode ${mode}` : ''}`, ...untried, ...lines]
    .map(printable)
    .join('\n')
}

export function register(program: Command): void {
  program
    .command('doctor')
    .description('report coverage as full, partial or offline, with the mend')
    .option('--profile <name>', 'only this profile', checkProfileName)
    .addOption(program.createOption('--format <format>').choices(['text', 'json']).default('text'))
    .action(({ profile, format }: { profile?: string; format: string }) => {
      const known = profile === undefined ? profilesIn(dshHome()) : [profile]
      const profiles = (known.length > 0 ? known : ['web']).map(name => diagnose(dshHome(), name))
      console.log(format === 'json' ? printableJson({ profiles }) : profiles.map(textOf).join('\n'))
      if (profiles.some(({ coverage }) => coverage !== 'full')) process.exitCode = 1
    })
}

export const start = (): void => runProgram(register)
