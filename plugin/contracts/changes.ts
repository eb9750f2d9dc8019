/** Drafting, adopting and enforcing a contract, and clearing what is held against a plugin, for the commands and the panel alike. */
import { rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { isDeepStrictEqual } from 'node:util'
import { type Contract, CONTRACT_VERSION, parseContract } from '../../evidence/contract.ts'
import { realPathOf } from '../../evidence/disk.ts'
import { footprintOf, verdictId } from '../../evidence/footprint.ts'
import { stateDir } from '../../evidence/home.ts'
import { markCleared, readCleared } from '../../evidence/journal/cleared.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import type { EventLine } from '../../evidence/journal/records.ts'
import type { Package } from '../../evidence/profile.ts'
import { isGrave, UserError } from '../../evidence/words.ts'
import { setsLimits } from '../../judge/contracts.ts'
import { draftLimits } from '../../judge/draft.ts'
import { allow, type Allowance, allowanceIn } from './allowance.ts'
import type { ContractFile } from './contract-file.ts'

/** @throws UserError if the journal shows nothing of the plugin. */
export function newDraft({ home, plugin, dir }: ContractFile): Contract {
  const reader = new JournalReader(stateDir(home))
  function* events(): Generator<EventLine> {
    for (const line of reader.lines('events', { plugin })) if (line.type === 'event') yield line
  }
  const [first] = events()
  if (!first) throw new UserError(`the journal has no events of ${plugin}. Use it under "stakeout run" first.`)
  const limits = draftLimits(events(), reader.findings({ plugin }), { dir, tooWide: [homedir(), home].map(realPathOf) })
  return { version: CONTRACT_VERSION, plugin, ...limits }
}

export function savedDraft({ store, plugin }: ContractFile): Contract | undefined {
  const text = store.textOf(plugin, 'drafts')
  return text === undefined ? undefined : parseContract(text, store.pathOf(plugin, 'drafts'), plugin)
}

export function adopt(file: ContractFile, draft: Contract): void {
  file.setLimits(draft)
  // What the operator added to the draft while reviewing it.
  for (const [name, hosts] of Object.entries(draft.secrets ?? {}))
    for (const host of hosts) file.add(['secrets', name], file.terms.secrets?.[name], host)
  for (const accepted of draft.accepted ?? []) file.add(['accepted'], file.terms.accepted, accepted)
  if (draft.enforce) file.set(['enforce'], true)
  file.save()
  rmSync(file.store.pathOf(file.plugin, 'drafts'), { force: true })
}

export function enforce(file: ContractFile, on: boolean): void {
  if (on && !setsLimits(file.terms))
    throw new UserError(`${file.plugin} has no limits to enforce. Draft and adopt a contract first.`)
  // What the manifest declares today is copied in, so that an update cannot widen it.
  file.setLimits(file.terms, true)
  file.set(['enforce'], on)
  file.save()
}

/** The ids of the scan verdicts that hold these plugins' tools until they are cleared. */
export function heldVerdicts(state: string, plugins: readonly Package[]): string[] {
  const cleared = readCleared(state)
  const footprints = plugins.flatMap(plugin => footprintOf(state, plugin) ?? [])
  const ids = footprints.filter(({ verdict }) => verdict === 'block').map(verdictId)
  return [...new Set(ids)].filter(id => !(id in cleared))
}

/** Marks findings and verdicts as reviewed, also one that a wrong clock has dated in the future. */
export function review(state: string, ids: string[]): void {
  const times = new JournalReader(state).findings().flatMap(({ id, lastTime }) => (ids.includes(id) ? lastTime : []))
  markCleared(
    state,
    ids,
    times.reduce((latest, time) => Math.max(latest, time), Date.now()),
  )
}

/** Makes an allowance, and reviews the findings that named it, so that their hold ends too. */
export function allowAndReview(file: ContractFile, allowance: Allowance): void {
  allow(file, allowance)
  const state = stateDir(file.home)
  const answered = new JournalReader(state)
    .findings({ plugin: file.plugin })
    .filter(finding => isGrave(finding.decision) && isDeepStrictEqual(allowanceIn(finding), { ...allowance }))
  if (answered.length > 0)
    review(
      state,
      answered.map(({ id }) => id),
    )
}
