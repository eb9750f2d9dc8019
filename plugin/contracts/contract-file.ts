/** Edits one plugin's contract, keeping the operator's comments and layout. */
import type { Document } from 'yaml'
import {
  type Contract,
  CONTRACT_VERSION,
  type Declaration,
  joinTerms,
  type Limits,
  parseContract,
  type Terms,
} from '../../evidence/contract.ts'
import { ContractStore, loadDeclaration, type Loaded } from '../../evidence/contract-store.ts'
import { stateDir } from '../../evidence/home.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { profileDir } from '../../evidence/layout.ts'
import { library } from '../../evidence/libraries.ts'
import { installedIn, type Package, profilesIn } from '../../evidence/profile.ts'

const LIMIT_KEYS = ['capabilities', 'hosts', 'paths', 'programs'] as const

/** The plugins that are installed, and those that were watched lately. */
export function knownPlugins(home: string): Package[] {
  const watched = [...new JournalReader(stateDir(home)).lines('runs')].reverse().flatMap(({ plugins }) => plugins)
  return [...profilesIn(home).flatMap(profile => installedIn(profileDir(home, profile))), ...watched]
}

export class ContractFile {
  readonly home: string
  readonly plugin: string
  readonly path: string
  readonly dir: string | undefined
  readonly declaration: Loaded<Declaration>
  readonly store: ContractStore
  /** As it is on disk. */
  readonly contract: Contract | undefined
  readonly #document: Document

  /** @throws UserError if the file is broken: an edit would lose what the operator meant. */
  constructor(home: string, plugin: string) {
    this.home = home
    this.plugin = plugin
    this.store = new ContractStore(stateDir(home))
    this.path = this.store.pathOf(plugin)
    this.dir = knownPlugins(home).find(({ name }) => name === plugin)?.dir
    this.declaration = this.dir === undefined ? {} : loadDeclaration(this.dir)
    const text = this.store.textOf(plugin)
    this.contract = text === undefined ? undefined : parseContract(text, this.path, plugin)
    const { Document, parseDocument } = library('yaml')
    this.#document =
      text === undefined
        ? new Document({ version: CONTRACT_VERSION, plugin })
        : parseDocument(text.replaceAll(/\r(?!\n)/g, '\n'))
  }

  get terms(): Terms {
    return joinTerms(this.contract, this.declaration.value)
  }

  set(path: string[], value: unknown): void {
    // `paths` replaces the manifest's whole, so its other half is taken along.
    if (path[0] === 'paths' && !this.#document.has('paths'))
      this.#document.set('paths', this.#document.createNode(this.terms.paths ?? {}))
    this.#document.setIn(path, this.#document.createNode(value))
  }

  /** Adds to a list that holds `current`, whether from this file or from the manifest. */
  add(path: string[], current: readonly unknown[] | undefined, item: unknown): void {
    if (current?.some(other => JSON.stringify(other) === JSON.stringify(item))) return
    if (library('yaml').isSeq(this.#document.getIn(path))) this.#document.addIn(path, this.#document.createNode(item))
    else this.set(path, [...(current ?? []), item])
  }

  /** With `keep`, only fills in the keys that the file lacks. */
  setLimits(limits: Limits, keep = false): void {
    for (const key of LIMIT_KEYS) {
      if (keep && this.#document.has(key)) continue
      if (limits[key]) this.set([key], limits[key])
      else this.#document.delete(key)
    }
  }

  save(): void {
    this.store.save(this.plugin, this.#document.toString())
  }
}
