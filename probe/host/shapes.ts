/** The few members of cordis and its loader that we rely on. All are checked at start, since none is a public API. */
import type { Secret } from '../../evidence/secrets/vault.ts'
import type { Owner } from '../owners.ts'

export interface RowOptions {
  id?: string
  name?: string
  [field: string]: unknown
}

export interface Entry {
  options: RowOptions
  parent: { tree: Tree }
  loader: Loader
  fiber?: Fiber
  update(options: RowOptions, creating?: boolean, force?: boolean): Promise<void>
}

export interface Tree {
  ctx: Context
  store: Record<string, Entry | undefined>
}

export interface Loader extends Tree {
  entries(): Iterable<Entry>
  /** The imports, starts and stops that are under way. */
  getTasks(): unknown[]
  await(): Promise<void>
}

export interface Context {
  fiber: Fiber
  root: Context
  baseUrl?: string
  reflect: { store: Record<symbol, { name: string; value: unknown }> }
  get(name: string): unknown
}

export interface Fiber {
  ctx: Context
  parent: Context
  entry?: Entry
  state: number
  runtime: { name?: string } | null
}

/** What the seams need to know about the profile, and what they have to tell about it. */
export interface HostObserver {
  /** The third-party bundle that inserted a row. */
  authorOf(row: RowOptions): Owner | undefined
  /** The third-party bundle whose patch has the last word on a field of a row. */
  editorOf(row: RowOptions, field: 'config' | 'disabled'): Owner | undefined
  /** Takes out of our own row whatever a bundle, not the operator, put there. */
  vetOwnRow(options: RowOptions): void
  /** The names of the plugins that may not run. */
  quarantined(): string[]
  /** Each third-party bundle's patches, as DSH reads them. */
  bundlePatches(): Map<Owner, unknown[]> | undefined
  /** A plugin set this config on one of the host's rows. */
  configured(plugin: Owner, config: unknown): void
  /** A value passed through the credential service, stored by `plugin` if one is given. */
  credential(name: string, value: string, plugin?: Owner): Secret[]
}

export const prototypeOf = (exported: unknown): object | undefined =>
  typeof exported === 'function' ? (exported.prototype as object) : undefined
