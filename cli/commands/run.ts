import { statSync } from 'node:fs'
import { delimiter, resolve } from 'node:path'
import type { Command } from 'commander'
import { MODES, UserError } from '../../evidence/words.ts'
import { runProgram } from '../program.ts'
import { watch } from '../watch.ts'

function pluginFolder(path: string, earlier: string[] = []): string[] {
  const dir = resolve(path)
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new UserError(`--plugin ${path}: no such folder`)
  if (dir.includes(delimiter))
    throw new UserError(`--plugin ${path}: a path with "${delimiter}" cannot be handed on in STAKEOUT_PLUGINS`)
  return [...earlier, dir]
}

export function register(program: Command): void {
  program
    .command('run')
    .description('start dsh, or any Node program, under the probe')
    .usage('[options] -- COMMAND...')
    .argument('<command...>')
    .option('--plugin <dir>', 'a package to watch where there is no DSH loader (repeatable)', pluginFolder)
    .addOption(program.createOption('--mode <mode>', "override the config's mode").choices(MODES))
    .passThroughOptions()
    .action(watch)
}

export const start = (): void => runProgram(register)
