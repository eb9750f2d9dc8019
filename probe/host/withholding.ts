/** Keeps quarantined plugins out of DSH: their modules are not loaded, and their bundles' patches are not applied. */
import { setInterval } from 'node:timers'
import { isDeepStrictEqual } from 'node:util'
import { writeToStandardError } from '../../evidence/disk.ts'
import { redact } from '../../evidence/secrets/redact.ts'
import { printable } from '../../evidence/text.ts'
import { dig } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import { inScope } from '../attribution.ts'
import { guarded } from '../hook.ts'
import { probe } from '../observer.ts'
import { type Owner, watchedPlugins } from '../owners.ts'
import { Composition } from './composition.ts'
import type { Entry, HostObserver, Loader, RowOptions } from './shapes.ts'

const POLL_MS = 250
const ROOT_ROW = 'include'
const WAITING_FOR_SERVICES = 0

/** Without the preload a quarantined plugin may be loading already, and a refusal would then fail DSH's boot. */
export const lateBoot = { underWay: false }

const say = (line: string): void => writeToStandardError(`stakeout: ${printable(redact(line))}\n`)
const complain = (error: unknown): void => say(`a quarantine was not fully applied: ${messageOf(error)}`)

const isRoot = ({ loader, parent }: Entry, { id }: RowOptions): boolean =>
  id === ROOT_ROW && parent.tree.store === loader.store

export class Withholding {
  readonly #host: HostObserver
  readonly #ownerOf: (entry: Entry, options: RowOptions) => Owner | undefined
  readonly #composition: Composition
  readonly #withheld = new WeakSet<Entry>()
  #plugins: string[] = []
  #loader: Loader | undefined
  #behind = false

  constructor(host: HostObserver, ownerOf: (entry: Entry, options: RowOptions) => Owner | undefined) {
    this.#host = host
    this.#ownerOf = ownerOf
    this.#composition = new Composition(host)
    lateBoot.underWay = this.#behind = this.#read()
    inScope(undefined, () => setInterval(() => guarded('quarantine', () => this.#poll()), POLL_MS).unref())
  }

  /** Returns whether the list has changed. */
  #read(): boolean {
    const before = this.#plugins
    const now = (this.#plugins = probe.active ? this.#host.quarantined() : [])
    for (const { name } of watchedPlugins()) {
      if (now.includes(name) === before.includes(name)) continue
      say(now.includes(name) ? `${name} is quarantined` : `${name} is out of quarantine`)
    }
    return !isDeepStrictEqual(before, now)
  }

  #poll(): void {
    if (this.#read()) this.#behind = true
    if (!this.#behind || !this.#loader) return
    this.#behind = false
    this.#catchUp(this.#loader).catch(complain)
  }

  async #catchUp(loader: Loader): Promise<void> {
    // Not awaited: a plugin's disposer may never end.
    for (const entry of loader.entries()) {
      const isDue = this.covers(entry, entry.options) ? entry.fiber : this.#withheld.delete(entry)
      if (isDue) entry.update({}, false, true).catch(complain)
    }
    // Another row's failure is no reason to leave a patch in.
    await Promise.allSettled([loader.await()])
    lateBoot.underWay = false
    const root = loader.store[ROOT_ROW]
    // Without the preload, the first composition went by unseen.
    const patches = this.#composition.whole ?? dig(root?.options, 'config', 'patches')
    if (root && patches)
      await root.update({ config: { ...(root.options.config as object), patches: structuredClone(patches) } })
  }

  /** Whether this row would load a quarantined plugin. */
  covers(entry: Entry, options: RowOptions): boolean {
    this.#loader ??= entry.loader
    const owner = this.#plugins.length === 0 ? undefined : this.#ownerOf(entry, options)
    if (!owner || !this.#plugins.includes(owner.name)) return false
    this.#withheld.add(entry)
    return true
  }

  /** DSH gives up its boot over a row that still waits for a service, which may be one of a quarantined plugin's. */
  strands(entry: Entry, options: RowOptions): boolean {
    return (
      this.#plugins.length > 0 &&
      options === entry.options &&
      entry.fiber?.state === WAITING_FOR_SERVICES &&
      entry.loader.getTasks().length === 0
    )
  }

  /** Takes the quarantined bundles' patches out of the options that DSH is giving its root row. */
  vet(entry: Entry, options: RowOptions, creating: boolean): void {
    const patches = isRoot(entry, creating ? options : entry.options) && dig(options, 'config', 'patches')
    if (!Array.isArray(patches)) return
    if (creating) lateBoot.underWay = this.#behind = false
    this.#composition.take(patches, this.#plugins)
  }
}
