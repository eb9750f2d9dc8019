/** What third-party bundles' patches do to DSH's rows. */
import { attempt, readText } from '../evidence/disk.ts'
import { type Package, patchFilesOf, type RowPatch, rowPatchesOf } from '../evidence/profile.ts'
import type { OperatorFile } from './operator-files.ts'

interface Authored extends RowPatch {
  bundle: string
}

export class Bundles {
  readonly #plugins: readonly Package[]
  readonly #layers: readonly OperatorFile[]
  #patches: Authored[] | undefined

  constructor(plugins: readonly Package[], layers: readonly OperatorFile[]) {
    this.#plugins = plugins
    this.#layers = layers
  }

  /** In layer order. A patch that is not YAML stops DSH's boot by itself. */
  get #all(): Authored[] {
    return (this.#patches ??= this.#plugins.flatMap(plugin =>
      patchFilesOf(plugin).flatMap(path =>
        (attempt(() => rowPatchesOf(readText(path) ?? '', path)) ?? []).map(row => ({ ...row, bundle: plugin.name })),
      ),
    ))
  }

  rowsOf(plugin: string): string[] {
    return this.#all.flatMap(({ id, inserted, bundle }) => (inserted && bundle === plugin ? (id ?? []) : []))
  }

  /** A row with no id is known by its module's name and by the id that DSH makes up for it. */
  authorOf(id: string | undefined, name: unknown): string | undefined {
    return this.#all.find(
      row =>
        row.inserted &&
        (row.id === undefined ? row.fields.name === name && /^[\da-f]{8}$/.test(id ?? '') : row.id === id),
    )?.bundle
  }

  /** The bundle that has the last word on a field of a row. The operator's layers come after every bundle's. */
  editorOf(id: string | undefined, field: 'config' | 'disabled'): string | undefined {
    const sets = (row: RowPatch): boolean => id !== undefined && row.id === id && field in row.fields
    const last = this.#all.findLast(sets)
    if (!last?.fields[field]) return undefined
    return this.#layers.some(({ path, text }) => attempt(() => rowPatchesOf(text ?? '', path))?.some(sets))
      ? undefined
      : last.bundle
  }
}
