/**
 * Holds each plugin to its scan. Scans arrive late, since they must not slow the boot, so the first use of each
 * capability and each ruling wait here until then.
 */
import type { Footprint } from '../evidence/footprint.ts'
import { getOrCreate } from '../evidence/values.ts'
import type { Capability } from '../evidence/words.ts'
import { confirm, judgeUpdate, judgeUse, type Use } from '../judge/join.ts'
import type { Ruling } from '../judge/ruling.ts'
import { outstanding } from '../judge/runtime.ts'
import { type Actor, authorOfCall, siteOf } from '../probe/attribution.ts'
import type { Owner } from '../probe/owners.ts'
import type { Recorder } from './recorder.ts'
import type { Subjects } from './subjects.ts'

const MAX_RULINGS = 500

interface Case {
  footprint?: Footprint
  /** Capabilities whose further uses would tell nothing new. */
  settled: Set<Capability>
  uses: Map<string, { use: Use; site: string | undefined }>
  rulings: Map<string, { ruling: Ruling; enforced: boolean; site: string | undefined }>
}

export class Join {
  readonly #recorder: Recorder
  readonly #subjects: Subjects
  readonly #cases = new Map<Owner, Case>()

  constructor(recorder: Recorder, subjects: Subjects) {
    this.#recorder = recorder
    this.#subjects = subjects
  }

  #caseOf(owner: Owner): Case {
    return getOrCreate(this.#cases, owner, () => ({ settled: new Set(), uses: new Map(), rulings: new Map() }))
  }

  isSettled(owner: Owner, capability: Capability): boolean {
    return this.#caseOf(owner).settled.has(capability)
  }

  /** What the host does on a plugin's behalf has no place in that plugin's scan, and is left out. */
  used(actor: Actor, use: Use): void {
    const { owner } = actor
    const { settled, uses, footprint } = this.#caseOf(owner)
    const author = authorOfCall(actor)
    const key = `${use.capability} ${use.impliedBy} ${author?.library}`
    if (!author || uses.has(key)) return
    const first = { use: { ...use, library: author.library }, site: siteOf(actor) }
    uses.set(key, first)
    if (author.library === undefined && (use.impliedBy.length === 0 || use.capability === 'fs-read'))
      settled.add(use.capability)
    if (footprint) this.#judge(owner, first, footprint)
  }

  #judge(owner: Owner, { use, site }: { use: Use; site: string | undefined }, footprint: Footprint): void {
    const rulings = this.#note(owner, judgeUse(use, footprint, this.#subjects.of(owner).terms), site)
    this.ruled(owner, rulings, false, () => site)
  }

  #note(owner: Owner, rulings: Ruling[], site: string | undefined): Ruling[] {
    const left = outstanding(rulings, this.#subjects.of(owner))
    if (left.length > 0) this.#recorder.note(owner.name, left, false, () => site)
    return left
  }

  /** Takes in rulings that the ledger has just noted. */
  ruled(owner: Owner, rulings: readonly Ruling[], refused: boolean, site: () => string | undefined): void {
    const { rulings: known, footprint } = this.#caseOf(owner)
    for (const ruling of rulings) {
      const enforced = refused && ruling.decision === 'block'
      const key = [ruling.rule, ruling.key, ruling.decision, enforced].join('\n')
      if (known.size >= MAX_RULINGS && !known.has(key)) continue
      const entry = getOrCreate(known, key, () => ({ ruling, enforced, site: site() }))
      entry.ruling = ruling
      if (footprint) this.#confirm(owner, entry, footprint)
    }
  }

  #confirm(
    owner: Owner,
    { ruling, enforced, site }: { ruling: Ruling; enforced: boolean; site: string | undefined },
    footprint: Footprint,
  ): void {
    const { scan, raised } = confirm(ruling, footprint) ?? {}
    if (scan !== undefined) this.#recorder.cite(owner.name, ruling, enforced, scan)
    if (raised) this.#note(owner, [raised], site)
  }

  scanned(owner: Owner, footprint: Footprint, before: Footprint | undefined): void {
    const found = this.#caseOf(owner)
    if (found.footprint) return
    found.footprint = footprint
    for (const capability of footprint.can) found.settled.add(capability)
    if (before) this.#note(owner, judgeUpdate(before, footprint), undefined)
    for (const entry of found.rulings.values()) this.#confirm(owner, entry, footprint)
    for (const first of found.uses.values()) this.#judge(owner, first, footprint)
  }
}
