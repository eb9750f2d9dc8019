import type { Command } from 'commander'
import { writeAtomically } from '../../evidence/disk.ts'
import { dshHome, stateDir } from '../../evidence/home.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { library } from '../../evidence/libraries.ts'
import { plural, printable, shellWord } from '../../evidence/text.ts'
import { CAPABILITIES, RULES, UserError } from '../../evidence/words.ts'
import type { Allowance } from '../../plugin/contracts/allowance.ts'
import {
  adopt,
  allowAndReview,
  enforce,
  heldVerdicts,
  newDraft,
  review,
  savedDraft,
} from '../../plugin/contracts/changes.ts'
import { ContractFile, knownPlugins } from '../../plugin/contracts/contract-file.ts'
import { runProgram } from '../program.ts'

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
  const file = open(plugin)
  const { store } = file
  const text = asYaml(newDraft(file))
  writeAtomically(store.pathOf(plugin, 'drafts'), text)
  print(
    `# Saved as ${store.pathOf(plugin, 'drafts')}`,
    `# It has no effect until you run: stakeout contract adopt ${shellWord(plugin)}`,
    text.trimEnd(),
  )
}

function adoptDraft(plugin: string): void {
  const file = open(plugin)
  const drafted = savedDraft(file)
  if (!drafted)
    throw new UserError(`${plugin} has no draft. Make one with: stakeout contract draft ${shellWord(plugin)}`)
  adopt(file, drafted)
  print(
    `Adopted as ${file.path}.`,
    drafted.enforce || file.terms.enforce
      ? 'It is enforced.'
      : `Steps outside it warn. To block them: stakeout contract enforce ${shellWord(plugin)}`,
  )
}

function setEnforcement(plugin: string, { off }: { off?: boolean }): void {
  const file = open(plugin)
  enforce(file, !off)
  print(`Steps outside ${file.path} now ${off ? 'only warn' : 'are blocked'}.`)
}

function clear(names: string[]): void {
  const findings = new JournalReader(stateDir()).findings()
  const ids = names.flatMap(name => {
    const installed = knownPlugins(dshHome()).filter(plugin => plugin.name === name)
    const matching = findings.filter(({ id, plugin }) => id === name || plugin === name).map(({ id }) => id)
    matching.push(...heldVerdicts(stateDir(), installed))
    if (matching.length === 0) throw new UserError(`no finding has the id or the plugin ${name}`)
    return matching
  })
  review(stateDir(), ids)
  print(`Cleared ${plural(ids.length, 'finding')}. One that happens again will show again.`)
}

export function register(program: Command): void {
  const contract = program.command('contract').description('show, draft and enforce what a plugin may do')
  contract.command('show <plugin>', { isDefault: true }).description('show the terms in force').action(show)
  contract.command('draft <plugin>').description('draft a contract from what the plugin did').action(draft)
  contract.command('adopt <plugin>').description('put the draft in force').action(adoptDraft)
  contract
    .command('enforce <plugin>')
    .description('block steps outside the contract')
    .option('--off', 'only warn again')
    .action(setEnforcement)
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
      allowAndReview(file, allowance)
      print(`Allowed, in ${file.path}.`)
    })
  contract
    .command('clear <finding...>')
    .description("mark findings as reviewed, by id or by their plugin's name")
    .action(clear)
}

export const start = (): void => runProgram(register)
