/** Patches DSH's loader: whose row is whose, who may change ours, and which rows stay out. */
import { basename, isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import { realPathOf } from '../../evidence/disk.ts'
import { findPackage, packageAt, readManifest } from '../../evidence/profile.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { PACKAGE_NAME, ROW_ID } from '../../evidence/words.ts'
import { actorAt, carrying, inScope, scopeFor } from '../attribution.ts'
import { type Callable, type Plan, rejecting, requireHook } from '../hook.ts'
import { report } from '../observer.ts'
import { isOwnCode, type Owner, ownerOfPath, packageRootOf, watch, watchedPlugins } from '../owners.ts'
import { originOfRow } from './composition.ts'
import { containing } from './containment.ts'
import type { Exports } from './modules.ts'
import { type Entry, type HostObserver, prototypeOf, type RowOptions, type Tree } from './shapes.ts'
import { Withholding } from './withholding.ts'

/** Rows that a plugin made, and rows whose config a plugin replaced, while the host was running. */
const authors = new WeakMap<object, Owner>()
const editors = new WeakMap<Entry, Owner>()

function ownerOfFile(path: string): Owner | undefined {
  if (isOwnCode(path) || /[/\\]node_modules[/\\]@deepseek-ai[/\\]/.test(path)) return ownerOfPath(path)
  const root = packageRootOf(path)
  // A loose file in a profile or a project is a plugin by itself, not the package around it.
  const isPlugin =
    root !== undefined && (root.includes('node_modules') || dig(readManifest(root), 'dsh', 'bundle') !== undefined)
  return (
    ownerOfPath(path) ??
    watch(isPlugin ? packageAt(root) : { name: basename(path).replace(/\.[cm]?[jt]s$/, ''), dir: path })
  )
}

/** A row's name is only a claim, so it is traced to the package that it will load. */
function ownerOfModule(name: unknown, { ctx: { baseUrl } }: Tree): Owner | undefined {
  if (typeof name !== 'string' || name.startsWith('cordis:') || baseUrl === undefined) return undefined
  if (isAbsolute(name)) return ownerOfFile(realPathOf(name))
  if (/^(?:\.|file:)/.test(name)) return ownerOfFile(realPathOf(fileURLToPath(new URL(name, baseUrl))))
  const packageName = /^(?:@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? name
  const known = watchedPlugins().find(plugin => plugin.name === packageName)
  if (known || packageName.startsWith('@deepseek-ai/') || packageName === PACKAGE_NAME) return known
  const dir = findPackage(packageName, fileURLToPath(baseUrl))
  return watch({ name: packageName, dir: dir ?? `\0${packageName}` })
}

/** Any patch can name any row, so its text decides only for a row that was not seen coming. */
function authorOf(row: RowOptions, host: HostObserver): Owner | undefined {
  const origin = originOfRow(row)
  if (origin) return origin.bundle
  const claimant = host.authorOf(row)
  return claimant && !host.quarantined().includes(claimant.name) ? claimant : undefined
}

/** An official module counts as the plugin's that added its row. */
export function ownerOfRow({ options, parent }: Entry, host: HostObserver): Owner | undefined {
  return ownerOfModule(options.name, parent.tree) ?? authors.get(options) ?? authorOf(options, host)
}

export function editorOfRow(entry: Entry, host: HostObserver): Owner | undefined {
  return editors.get(entry) ?? host.editorOf(entry.options, 'config')
}

function refuseChange(trap: Callable, op: string): Plan | undefined {
  const actor = actorAt(trap)
  const refusal = actor && report(actor, { kind: 'tamper', op, target: `row ${ROW_ID}` }).refusal
  return refusal && rejecting(refusal)
}

export function patchLoader({ EntryTree, EntryGroup, Entry }: Exports, host: HostObserver): void {
  // The rows that a bundle's patch adds go with that patch.
  const withholding = new Withholding(host, (entry, options) =>
    options.id === ROW_ID ? undefined : (ownerOfModule(options.name, entry.parent.tree) ?? authors.get(options)),
  )

  requireHook<Entry>(prototypeOf(Entry), '_disabled', 'loader.disabled', ([options], entry) =>
    isRecord(options) && (withholding.covers(entry, options) || withholding.strands(entry, options))
      ? () => true
      : undefined,
  )

  // A row whose import was under way has passed that test already.
  requireHook<Entry>(prototypeOf(Entry), '_start', 'loader.start', (_args, entry) =>
    withholding.covers(entry, entry.options) ? async () => {} : undefined,
  )

  requireHook<Tree>(prototypeOf(EntryTree), 'import', 'loader.import', ([name], tree) => {
    const scope = scopeFor(ownerOfModule(name, tree))
    return scope ? proceed => containing({ apply: () => {} })(() => inScope(scope, proceed)) : carrying(undefined)
  })

  // `!!js` in a row's `disabled` runs whenever someone asks whether the row is on.
  requireHook<Entry>(prototypeOf(Entry), 'evaluate', 'loader.evaluate', (_args, entry) =>
    carrying(scopeFor(host.editorOf(entry.options, 'disabled'))),
  )

  requireHook(prototypeOf(EntryTree), 'create', 'loader.create', ([options], _tree, trap) => {
    const actor = actorAt(trap)
    if (actor && isRecord(options)) authors.set(options, actor.owner)
  })

  // `composed` is set when the loader applies its patch layers, whoever asked it to.
  requireHook<Entry>(prototypeOf(Entry), 'update', 'loader.update', ([options, composed], entry, trap) => {
    if (!isRecord(options)) return undefined
    withholding.vet(entry, options, Boolean(composed))
    if (composed) return options.id === ROW_ID ? host.vetOwnRow(options) : undefined
    if (entry.options.id === ROW_ID) {
      const loosens = Object.entries(options).some(([key, value]) => key !== 'disabled' || value)
      return loosens ? refuseChange(trap, "changes stakeout's row") : undefined
    }
    const actor = 'config' in options ? actorAt(trap) : undefined
    if (actor) editors.set(entry, actor.owner)
    return undefined
  })

  requireHook(prototypeOf(EntryGroup), 'remove', 'loader.remove', ([id, disposing], _group, trap) =>
    id === ROW_ID && !disposing ? refuseChange(trap, "removes stakeout's row") : undefined,
  )
}
