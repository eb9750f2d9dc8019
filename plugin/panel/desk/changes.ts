/** What each of the page's actions would do, and whether it takes proof that the operator is the one who asks. */
import { joinTerms, type Limits } from '../../../evidence/contract.ts'
import { loadDeclaration } from '../../../evidence/contract-store.ts'
import { attempt, readText } from '../../../evidence/disk.ts'
import { footprintOf } from '../../../evidence/footprint.ts'
import { stateDir } from '../../../evidence/home.ts'
import type { Finding } from '../../../evidence/journal/records.ts'
import { type Package, patchFilesOf, rowPatchesOf } from '../../../evidence/profile.ts'
import { Quarantine } from '../../../evidence/quarantine.ts'
import { isGrave, UserError } from '../../../evidence/words.ts'
import { setsLimits } from '../../../judge/contracts.ts'
import { allow, allowanceIn } from '../../contracts/allowance.ts'
import { adopt, enforce, heldVerdicts, newDraft, savedDraft, review } from '../../contracts/changes.ts'
import { ContractFile } from '../../contracts/contract-file.ts'
import type { Words } from '../answers.ts'
import type { Action } from '../requests.ts'
import { allowsMore } from './grants.ts'

export interface Change {
  needsProof: boolean
  commands: Words[]
  contract?: object
  /** What it marks as reviewed. */
  ids?: string[]
  apply(): void
}

export interface Facts {
  home: string
  /** By name, a plugin's copy in each profile. A contract or a quarantine holds for them all. */
  copies: ReadonlyMap<string, readonly Package[]>
  /** The findings that await review. */
  open: readonly Finding[]
}

const command = (...words: string[]): Words => ['stakeout', ...words]

function clearing(name: string, ids: string[], { home }: Facts): Change {
  return {
    needsProof: true,
    commands: [command('contract', 'clear', name)],
    ids,
    apply: () => review(stateDir(home), ids),
  }
}

function accepting(finding: Finding, facts: Facts): Change {
  const allowance = allowanceIn(finding)
  if (!allowance) throw new UserError('this finding cannot be accepted')
  const flags = Object.entries(allowance).flatMap(([name, value]: [string, string]) => [`--${name}`, value])
  const cleared = clearing(finding.id, [finding.id], facts)
  return {
    needsProof: true,
    commands: [command('contract', 'allow', finding.plugin, ...flags), ...cleared.commands],
    apply() {
      allow(new ContractFile(facts.home, finding.plugin), allowance)
      cleared.apply()
    },
  }
}

/**
 * Where no capabilities are listed, the scan's hold, and adopting or enforcing puts an end to that. Before there is a
 * scan, a contract would stand in for limits that nobody has seen.
 */
function limitsInForce({ home, contract }: ContractFile, copy: Package): Limits {
  const terms = joinTerms(contract, loadDeclaration(copy.dir).value)
  if (terms.enforce || terms.capabilities) return terms
  return { ...terms, capabilities: footprintOf(stateDir(home), copy)?.can ?? [] }
}

const loosens = (next: Limits, file: ContractFile, copies: readonly Package[]): boolean =>
  copies.some(copy => allowsMore(next, limitsInForce(file, copy)))

function adopting(file: ContractFile, copies: readonly Package[]): Change {
  const saved = savedDraft(file)
  const draft = saved ?? newDraft(file)
  const { version: _version, plugin: _plugin, ...contract } = draft
  // A narrower draft would still overwrite limits that the operator chose.
  const overrules = setsLimits(file.contract ?? {}) || Boolean(draft.secrets ?? draft.accepted ?? draft.enforce)
  return {
    needsProof: overrules || loosens(draft, file, copies),
    commands: (saved ? ['adopt'] : ['draft', 'adopt']).map(verb => command('contract', verb, file.plugin)),
    contract,
    apply: () => adopt(file, draft),
  }
}

function changesOtherRows(copy: Package): boolean {
  const rows = patchFilesOf(copy).flatMap(path => attempt(() => rowPatchesOf(readText(path) ?? '', path)) ?? [])
  return rows.some(({ id, inserted }) => !inserted && !rows.some(own => own.inserted && own.id === id))
}

function changeOfPlugin(
  verb: 'adopt' | 'enforce' | 'relax' | 'quarantine',
  name: string,
  copies: readonly Package[],
  { home, open }: Facts,
): Change {
  // Such a bundle may be what hardens the host. Honest plugins get warnings too, so only a graver finding speaks against it.
  const mayHarden =
    copies.some(changesOtherRows) && !open.some(({ plugin, decision }) => plugin === name && isGrave(decision))
  if (verb === 'quarantine') {
    return {
      needsProof: mayHarden,
      commands: [command('quarantine', 'add', name)],
      apply: () => new Quarantine(stateDir(home)).add(name, 'panel'),
    }
  }
  const file = new ContractFile(home, name)
  if (verb === 'adopt') return adopting(file, copies)
  const on = verb === 'enforce'
  return {
    needsProof: !on || mayHarden || loosens(file.terms, file, copies),
    commands: [command('contract', 'enforce', name, ...(on ? [] : ['--off']))],
    contract: on ? file.terms : undefined,
    apply: () => enforce(file, on),
  }
}

/** @throws UserError, which repeats nothing of the request, if it names what is not there. */
export function changeFor(action: Action, facts: Facts): Change {
  if ('finding' in action) {
    const finding = facts.open.find(({ id }) => id === action.finding)
    if (!finding) throw new UserError('no such finding awaits review')
    return action.verb === 'accept' ? accepting(finding, facts) : clearing(finding.id, [finding.id], facts)
  }
  const { verb, plugin: name } = action
  const copies = facts.copies.get(name) ?? []
  if (verb === 'clearAll') {
    const ids = facts.open.filter(({ plugin }) => plugin === name).map(({ id }) => id)
    ids.push(...heldVerdicts(stateDir(facts.home), copies))
    if (ids.length === 0) throw new UserError('nothing is held against that plugin')
    return clearing(name, ids, facts)
  }
  if (verb === 'lift') {
    const quarantine = new Quarantine(stateDir(facts.home))
    if (!quarantine.has(name)) throw new UserError('that plugin is not quarantined')
    return { needsProof: true, commands: [command('quarantine', 'lift', name)], apply: () => quarantine.lift(name) }
  }
  if (copies.length === 0) throw new UserError('no such plugin is installed or was watched')
  const change = changeOfPlugin(verb, name, copies, facts)
  // A part of the host that the operator installed by hand is listed like a plugin.
  return { ...change, needsProof: change.needsProof || name.startsWith('@deepseek-ai/') }
}
