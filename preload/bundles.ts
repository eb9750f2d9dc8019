/** What third-party bundles' patches do to DSH's rows. */
import { attempt, readText } from '../evidence/disk.ts'
import { type Package, patchFilesOf, type RowPatch, rowPatchesOf } from '../evidence/profile.ts'
import { escapeRegExp } from '../evidence/text.ts'
import type { OperatorFile } from './operator-files.ts'

interface Patch {
  bundle: string
  path: string
  text: string
  rows?: RowPatch[]
}

/** A patch that is not YAML stops DSH's boot by itself. */
const rowsIn = (text: string | undefined, path: string): RowPatch[] =>
  attempt(() => rowPatchesOf(text ?? '', path)) ?? []

/** Only an escape can spell a word that is not in the text, so most patches are never parsed. */
function mayName(text: string, word: unknown): boolean {
  if (typeof word !== 'string') return false
  return (
    text.includes('\\') || (text.includes(word) && new RegExp(`(?<![\\w-])${escapeRegExp(word)}(?![\\w-])`).test(text))
  )
}

export class Bundles {
  /** In layer order. */
  readonly #patches: Patch[]
  readonly #layers: readonly OperatorFile[]

  constructor(plugins: readonly Package[], layers: readonly OperatorFile[]) {
    this.#patches = plugins.flatMap(plugin =>
      patchFilesOf(plugin).map(path => ({ bundle: plugin.name, path, text: readText(path) ?? '' })),
    )
    this.#layers = layers
  }

  #rows(mayMatter: (patch: Patch) => boolean): (RowPatch & { bundle: string })[] {
    return this.#patches
      .filter(mayMatter)
      .flatMap(patch => (patch.rows ??= rowsIn(patch.text, patch.path)).map(row => ({ ...row, bundle: patch.bundle })))
  }

  rowsOf(plugin: string): string[] {
    return this.#rows(({ bundle }) => bundle === plugin).flatMap(({ id, inserted }) => (inserted ? (id ?? []) : []))
  }

  /** A row with no id is known by its module's name, and by the shape of the id that DSH makes up for it. */
  authorOf(id: string | undefined, name: unknown): string | undefined {
    const isIt = (row: RowPatch): boolean =>
      row.id === undefined ? row.fields.name === name && /^[\da-f]{6,8}$/.test(id ?? '') : row.id === id
    return this.#rows(({ text }) => mayName(text, name)).find(row => row.inserted && isIt(row))?.bundle
  }

  /** The bundle that has the last word on a field of a row. The operator's layers come after every bundle's. */
  editorOf(id: string | undefined, field: 'config' | 'disabled'): string | undefined {
    const sets = (row: RowPatch): boolean => row.id === id && field in row.fields
    const last = this.#rows(({ text }) => mayName(text, id) && mayName(text, field)).findLast(sets)
    if (!last?.fields[field]) return undefined
    return this.#layers.some(({ path, text }) => rowsIn(text, path).some(sets)) ? undefined : last.bundle
  }
}
