import { rmSync } from 'node:fs'
import { homedir } from 'node:os'
import type { Command } from 'commander'
import { CONTRACT_VERSION, parseContract } from '../../evidence/contract.ts'
import { realPathOf, writeAtomically } from '../../evidence/disk.ts'
import { dshHome, stateDir } from '../../evidence/home.ts'
import { markCleared } from '../../evidence/journal/cleared.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { library } from '../../evidence/libraries.ts'
import { plural, printable, shellWord } from '../../evidence/text.ts'
import { CAPABILITIES, RULES, UserError } from '../../evidence/words.ts'
import { setsLimits } from '../../judge/contracts.ts'
import { draftLimits } from '../../judge/draft.ts'
import { allow, type Allowance } from '../allowance.ts'
import { ContractFile } from '../contract-file.ts'

const open = (plugin: string): ContractFile => new ContractFile(dshHome(), plugin)
const print = (...lines: string[]): void => console.log(lines.join('\n').split('\n').map(printable).join('\n'))
const asYaml = (value: object): string => library('yaml').stringify(value)

function show(plugin: string): void {
  const { contract, declaration, terms, path, dir } = open(plugin)
  if (declaration.problem) throw new UserError(declaration.problem)
  if (!contract && dir === undefined)
    throw new UserError(`${plugin} has no contract, and is not a plugin that is installed or was watched`)
  const sources = [...(contract ? [path] : []), ...(declaration.value && !terms.enforce ? ['its package.json'] : [])]
  if (sources.length === 0)
    return print(`${plugin} has no contract. Draft one with: stakeout contract draft ${shellWord(plugin)}`)
  const asked = Object.entries(declaration.value?.secrets ?? {}).map(
    ([name, hosts]) => `# It asks to send ${name} to ${hosts.join(', ')}; only you can allow that.`,
  )
  print(`# From ${sources.join(', over ')}`, ...asked.map(printable), asYaml({ enforce: false, ...terms }).trimEnd())
}

function draft(plugin: string): void {
  const { store, dir } = open(plugin)
  const reader = new JournalReader(stateDir())
  const events = [...reader.lines('events', { plugin })].filter(line => line.type === 'event')
  if (events.length === 0)
    throw new UserError(`the journal has no events of ${plugin}. Use it under "stakeout run" first.`)
  const limits = draftLimits(events, reader.findings({ plugin }), {
    dir,
    tooWide: [homedir(), dshHome()].map(realPathOf),
  })
  const text = asYaml({ version: CONTRACT_VERSION, plugin, ...limits })
  writeAtomically(store.pathOf(plugin, 'drafts'), text)
  print(
    `# Saved as ${store.pathOf(plugin, 'drafts')}`,
    `# It has no effect until you run: stakeout contract adopt ${shellWord(plugin)}`,
    text.trimEnd(),
  )
}

function adopt(plugin: string): void {
  const file = open(plugin)
  const path = file.store.pathOf(plugin, 'drafts')
  const text = file.store.textOf(plugin, 'drafts')
  if (text === undefined)
    throw new UserError(`${plugin} has no draft. Make one with: stakeout contract draft ${shellWord(plugin)}`)
  const drafted = parseContract(text, path, plugin)
  file.setLimits(drafted)
  // What the operator added to the draft while reviewing it.
  for (const [name, hosts] of Object.entries(drafted.secrets ?? {}))
    for (const host of hosts) file.add(['secrets', name], file.terms.secrets?.[name], host)
  for (const accepted of drafted.accepted ?? []) file.add(['accepted'], file.terms.accepted, accepted)
  if (drafted.enforce) file.set(['enforce'], true)
  file.save()
  rmSync(path)
  print(
    `Adopted as ${file.path}.`,
    drafted.enforce || file.terms.enforce
      ? 'It is enforced.'
      : `Steps outside it warn. To block them: stakeout contract enforce ${shellWord(plugin)}`,
  )
}

function enforce(plugin: string, { off }: { off?: boolean }): void {
  const file = open(plugin)
  if (!off && !setsLimits(file.terms))
    throw new UserError(`${plugin} has no limits to enforce. Draft and adopt a contract first.`)
  // What the manifest declares today is copied in, so that an update cannot widen it.
  file.setLimits(file.terms, true)
  file.set(['enforce'], !off)
  file.save()
  print(`Steps outside ${file.path} now ${off ? 'only warn' : 'are blocked'}.`)
}

function clear(names: string[]): void {
  const findings = new JournalReader(stateDir()).findings()
  const ids = names.flatMap(name => {
    const matching = findings.filter(({ id, plugin }) => id === name || plugin === name)
    if (matching.length === 0) throw new UserError(`no finding has the id or the plugin ${name}`)
    return matching.map(({ id }) => id)
  })
  markCleared(stateDir(), ids, Date.now())
  print(`Cleared ${plural(ids.length, 'finding')}. One that happens again will show again.`)
}

export function register(program: Command): void {
  const contract = program.command('contract').description('show, draft and enforce what a plugin may do')
  contract.command('show <plugin>', { isDefault: true }).description('show the terms in force').action(show)
  contract.command('draft <plugin>').description('draft a contract from what the plugin did').action(draft)
  contract.command('adopt <plugin>').description('put the draft in force').action(adopt)
  contract
    .command('enforce <plugin>')
    .description('block steps outside the contract')
    .option('--off', 'only warn again')
    .action(enforce)
  contract
    .command('allow <plugin>')
    .description('add one allowance')
    .option('--host <host>', 'a host, or *.domain')
    .option('--secret <name>', 'with --host: let this secret go there')
    .option('--read <path>', 'a file or folder to read')
    .option('--write <path>', 'a file or folder to change')
    .option('--program <name>', 'a program to start')
    .addOption(program.createOption('--capability <name>').choices(CAPABILITIES))
    .addOption(program.createOption('--rule <rule>', 'with --target: accept this warning').choices(RULES))
    .option('--target <target>', 'as the finding gives it')
    .action((plugin: string, allowance: Allowance) => {
      const file = open(plugin)
      allow(file, allowance)
      print(`Allowed, in ${file.path}.`)
    })
  contract
    .command('clear <finding...>')
    .description("mark findings as reviewed, by id or by their plugin's name")
    .action(clear)
}
