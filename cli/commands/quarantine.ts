import type { Command } from 'commander'
import { dshHome, stateDir } from '../../evidence/home.ts'
import { Quarantine } from '../../evidence/quarantine.ts'
import { printable, printableJson, shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { knownPlugins } from '../../plugin/contracts/contract-file.ts'
import { runProgram } from '../program.ts'

const print = (line: string): void => console.log(printable(line))

function add(plugin: string): void {
  if (!knownPlugins(dshHome()).some(({ name }) => name === plugin))
    throw new UserError(`${plugin} is not a plugin that is installed or was watched`)
  new Quarantine(stateDir()).add(plugin, 'command')
  print(`Quarantined ${plugin}. A running DSH unloads it now, and it stays out after a restart.`)
  print(`To undo: stakeout quarantine lift ${shellWord(plugin)}`)
}

function list({ format }: { format: string }): void {
  const all = new Quarantine(stateDir()).list()
  if (all.length === 0 && format === 'text') print('No plugin is quarantined.')
  for (const { plugin, time, by } of all) {
    const since = time === undefined ? undefined : new Date(time).toISOString()
    if (format === 'jsonl') console.log(printableJson({ plugin, time: since, by }))
    else print(since ? `${plugin}  since ${since}, from the ${by}` : plugin)
  }
}

function lift(plugin: string): void {
  new Quarantine(stateDir()).lift(plugin)
  print(`Lifted the quarantine of ${plugin}. A running DSH loads it again.`)
}

export function register(program: Command): void {
  const quarantine = program.command('quarantine').description('keep a plugin from running, now and after restarts')
  quarantine.command('add <plugin>', { isDefault: true }).description('quarantine a plugin').action(add)
  quarantine
    .command('list')
    .description('list the plugins in quarantine')
    .addOption(program.createOption('--format <format>').choices(['text', 'jsonl']).default('text'))
    .action(list)
  quarantine.command('lift <plugin>').description('let a plugin run again').action(lift)
}

export const start = (): void => runProgram(register)
