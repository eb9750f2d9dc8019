/** What the probe does for our own plugin, and for no other code. */
import type { Config } from './config.ts'
import type { Footprint } from './footprint.ts'
import type { Package } from './profile.ts'
import type { Endpoint } from './secrets/harvest.ts'
import type { Secret } from './secrets/vault.ts'
import type { Mode } from './words.ts'

/** A plugin, or with no name, the host. */
export interface Party {
  plugin?: string
}

export interface Insider {
  /** The config to go by, given the one that DSH composed: the launcher's mode wins, and a bundle has no say. */
  settle(composed: Config): Config
  /** The mode as the operator's files give it now, or `undefined` outside DSH. */
  mode(): Mode | undefined
  /** Does work of our own, which is not charged to the plugin that happens to have called us. */
  aside<T>(work: () => T): T
  /** Redacts and shortens text that someone else chose. */
  clean(text: string): string
  /** Masks the values of known secrets, and changes nothing else. */
  mask(text: string): string
  secretsIn(text: string): Secret[]
  endpoints(): readonly Endpoint[]
  plugins(): Package[]
  /** `undefined` for a definition that was not seen being registered. */
  ownerOfTool(definition: object): Party | undefined
  /** `undefined` for an approval request whose answer was not seen being given. */
  answererOf(request: object): Party | undefined
  /** Makes a scan the plugin's default contract. `before` is that of the content that this one replaced. */
  scanned(plugin: string, footprint: Footprint, before: Footprint | undefined): void
  /** Shows a fault of the plugin's in the run's status, until it is called again with none. */
  trouble(part: string, problem: string | undefined): void
}
