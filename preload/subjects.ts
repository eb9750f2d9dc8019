/** Keeps each plugin's terms current with its manifest and the operator's contract. */
import { isAbsolute, resolve } from 'node:path'
import { type Declaration, joinTerms, type Terms } from '../evidence/contract.ts'
import { ContractStore, loadDeclaration, type Loaded } from '../evidence/contract-store.ts'
import { realPathOf, stampOf } from '../evidence/disk.ts'
import { expandHome, stateDir } from '../evidence/home.ts'
import { Quarantine } from '../evidence/quarantine.ts'
import { getOrCreate } from '../evidence/values.ts'
import type { Subject } from '../judge/ruling.ts'
import type { Owner } from '../probe/owners.ts'
import type { Setup } from './setup.ts'

interface Dossier {
  subject: Subject
  declaration: Loaded<Declaration>
  stamp?: string
  problem?: string
}

export class Subjects {
  readonly #setup: Setup
  readonly #store: ContractStore
  readonly #quarantine: Quarantine
  readonly #rowsOf: (plugin: string) => string[]
  readonly #dossiers = new Map<string, Dossier>()

  constructor(setup: Setup, rowsOf: (plugin: string) => string[]) {
    this.#setup = setup
    this.#store = new ContractStore(stateDir(setup.home))
    this.#quarantine = new Quarantine(stateDir(setup.home))
    this.#rowsOf = rowsOf
  }

  of({ name, dir }: Owner): Subject {
    return getOrCreate(this.#dossiers, name, () => {
      const subject: Subject = { name, dir, rows: () => this.#rowsOf(name), terms: {}, reads: new Map() }
      const dossier: Dossier = { subject, declaration: isAbsolute(dir) ? loadDeclaration(dir) : {} }
      this.#update(dossier)
      return dossier
    }).subject
  }

  #expand(terms: Terms): Terms {
    const { home, workspace, tmp, userHome } = this.#setup
    const roots: Record<string, string> = { $DSH_HOME: home, $WORKSPACE: workspace, $TMP: tmp }
    const real = (path: string): string =>
      realPathOf(
        resolve(
          expandHome(
            path.replace(/^\$\w+/, root => roots[root] ?? root),
            userHome,
          ),
        ),
      )
    return terms.paths
      ? { ...terms, paths: { read: terms.paths.read?.map(real), write: terms.paths.write?.map(real) } }
      : terms
  }

  #update(dossier: Dossier): void {
    const { subject, declaration } = dossier
    subject.quarantined = this.#quarantine.has(subject.name)
    const stamp = stampOf(this.#store.pathOf(subject.name))
    if (stamp === dossier.stamp) return
    const { value, problem } = stamp === '' ? ({} as Loaded<never>) : this.#store.load(subject.name)
    if (!problem || dossier.stamp === undefined || value)
      subject.terms = this.#expand(joinTerms(value, declaration.value))
    dossier.stamp = stamp
    dossier.problem = problem
  }

  poll(): void {
    for (const dossier of this.#dossiers.values()) this.#update(dossier)
  }

  problems(): string[] {
    return [...this.#dossiers.values()].flatMap(({ problem, declaration }) =>
      [problem ?? [], declaration.problem ?? []].flat(),
    )
  }
}
