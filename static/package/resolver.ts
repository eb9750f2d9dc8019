/** Finds the files that a specifier names, as Node would, and their sources where the build output is missing. */
import { posix } from 'node:path'
import type { Role } from '../../evidence/scan-report.ts'
import { dig, getOrCreate, groupBy, isRecord } from '../../evidence/values.ts'
import { PACKAGE_ROOT } from '../code/origins.ts'
import { HOLE } from '../code/values.ts'
import { UNLISTED_FOLDERS } from '../limits.ts'
import { leadsOutside } from '../sources/tree.ts'
import { CODE_FILE, roleByPath, type Files } from './files.ts'
import { packageOf, parseJson, pathsIn, textAt } from './manifest.ts'

const EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.mts', '.cts', '.tsx', '.jsx', '.json', '.node']
const BUILD_FOLDER = /(^|\/)(?:lib|dist|build|out|bundle)(?:\/(?:esm|cjs|src|types))?\//
const BUILD_CONFIG =
  /^(?:(?:tsdown|tsup|rollup|vite|esbuild|rolldown|build)[\w.]*\.[cm]?[jt]s|scripts\/(?:build|bundle)[\w.-]*\.[cm]?[jt]s|package\.json)$/

export interface LocalPackage {
  /** Empty for the root, else ends in a slash. */
  folder: string
  manifest: unknown
}

export class Resolver {
  readonly #files: Files
  readonly #patterns = new Map<string, string[]>()
  #nested: LocalPackage[] | undefined
  #byName: Map<string | undefined, LocalPackage[]> | undefined
  readonly root: LocalPackage

  constructor(files: Files, manifest: unknown) {
    this.#files = files
    this.root = { folder: '', manifest }
  }

  /** The other packages of a repository that holds several. */
  get nested(): LocalPackage[] {
    return (this.#nested ??= this.#files.paths
      .filter(file => file.endsWith('/package.json') && roleByPath(file) === 'unreached')
      .map(file => ({
        folder: file.slice(0, -'package.json'.length),
        manifest: this.#files.config(file, 'unreached', parseJson),
      })))
  }

  #firstOf(candidates: string[], role: Role): string | undefined {
    for (const candidate of candidates) {
      const file = this.#files.find(candidate, role)
      if (file !== undefined) return file
    }
    return undefined
  }

  /** The file at a path from the root, with the endings and `index` files that loaders try. */
  file(path: string, role: Role): string | undefined {
    path = posix.normalize(path).replace(/\/$/, '')
    if (leadsOutside(this.#files.tree.follow(path))) return this.#files.find(path, role)
    const stem = path.replace(/\.[cm]?jsx?$/, '')
    const found =
      this.#files.find(path, role) ??
      this.#firstOf(
        [...new Set([path, stem])].flatMap(start => EXTENSIONS.map(end => start + end)),
        role,
      )
    if (found !== undefined) return found
    const manifest = this.#files.find(posix.join(path, 'package.json'), role)
    const main = manifest && textAt(this.#files.config(manifest, role, parseJson), 'main')
    const starts = [...(main ? [posix.join(path, main)] : []), posix.join(stem, 'index')]
    return this.#firstOf(
      starts.flatMap(start => ['', ...EXTENSIONS].map(end => start + end)),
      role,
    )
  }

  /** As `file`, and where that is build output that is not there, the source that it is built from. */
  fileOrSource(path: string, role: Role): string | undefined {
    path = posix.normalize(path)
    return (
      this.file(path, role) ??
      (BUILD_FOLDER.test(path) ? this.file(path.replace(BUILD_FOLDER, '$1src/'), role) : undefined)
    )
  }

  /** An entry point's source may have another name, which the build's own files or custom then tell. */
  entry(path: string, { folder }: LocalPackage, role: Role): string | undefined {
    const found = this.fileOrSource(folder + path, role)
    if (found !== undefined || !BUILD_FOLDER.test(posix.normalize(path))) return found
    const isClient = role === 'browser'
    const name = posix.basename(path).replace(/\..*/, '')
    const named = this.#files.paths
      .filter(file => file.startsWith(folder) && BUILD_CONFIG.test(file.slice(folder.length)))
      .flatMap(file => this.#files.text(file)?.match(/\bsrc\/[\w/.-]{1,200}\.[cm]?[jt]sx?\b/g) ?? [])
      .filter(source => /client|browser/.test(source) === isClient)
    const customary = isClient ? [] : ['host', 'server', 'node', 'plugin', 'main'].map(half => `src/${half}`)
    const sameName = named.filter(source => source.includes(`/${name}`))
    const guesses = name === 'index' || isClient ? [...named, ...customary] : []
    return [...sameName, ...guesses].map(source => this.file(folder + source, role)).find(file => file !== undefined)
  }

  /** What a package's `exports` or `imports` give for a key such as `./tools` or `#internal`. */
  mapped(table: unknown, key: string): string[] {
    if (!isRecord(table) || !Object.keys(table).some(name => /^[.#]/.test(name)))
      return key === '.' ? pathsIn(table) : []
    if (Object.hasOwn(table, key)) return pathsIn(table[key])
    return Object.entries(table).flatMap(([pattern, value]) => {
      const [start = '', end] = pattern.split('*')
      if (end === undefined || !key.startsWith(start) || !key.endsWith(end)) return []
      return pathsIn(value).map(path => path.replace('*', () => key.slice(start.length, key.length - end.length)))
    })
  }

  /** The paths that a package declares for one of its subpaths. */
  declared({ manifest }: LocalPackage, key: string): string[] {
    const exported = this.mapped(dig(manifest, 'exports'), key)
    if (exported.length) return exported
    return key === '.' ? pathsIn(dig(manifest, 'main')) : [key]
  }

  /** Every file that a path with unknown parts may name. */
  #matching(pattern: string): string[] {
    const [start = '', ...rest] = pattern.split(HOLE)
    const end = rest.at(-1) ?? ''
    return getOrCreate(this.#patterns, start + HOLE + end, () =>
      this.#files.paths.filter(
        file =>
          file.startsWith(start) &&
          file.endsWith(end) &&
          CODE_FILE.test(file) &&
          (start || roleByPath(file) !== 'test'),
      ),
    )
  }

  #byPath(path: string, importer: string, role: Role): string[] {
    if (path.includes(HOLE)) return this.#matching(path)
    const file = this.fileOrSource(path, role) ?? this.fileOrSource(path.replace(/[?#].*/, ''), role)
    if (file !== undefined) return [file]
    const isElsewhere = leadsOutside(path) || path.split('/').some(part => UNLISTED_FOLDERS.has(part))
    if (isElsewhere && !path.endsWith('.json'))
      this.#files.gap(path, 'outside-target', `${importer} loads it from outside the package's own files`, role)
    else if (role === 'host') this.#files.diagnostics.add(`${importer} loads ${path}, which is not there.`)
    return []
  }

  /** See `Sources.resolve`. */
  resolve(specifier: string, importer: string, role: Role): string[] | undefined {
    specifier = specifier.replace(/^file:\/\//, '')
    if (specifier.startsWith(`${PACKAGE_ROOT}/`))
      return this.#byPath(posix.normalize(specifier.slice(PACKAGE_ROOT.length + 1)), importer, role)
    if (/^\.\.?(?:\/|$)/.test(specifier))
      return this.#byPath(posix.join(posix.dirname(importer), specifier), importer, role)
    if (/^[@~]\//.test(specifier)) return [this.file(`src/${specifier.slice(2)}`, role) ?? []].flat()
    if (specifier.startsWith('#')) {
      return this.mapped(dig(this.root.manifest, 'imports'), specifier).flatMap(path =>
        path.startsWith('.') ? this.#byPath(posix.normalize(path), importer, role) : [],
      )
    }
    const name = packageOf(specifier)
    this.#byName ??= groupBy([this.root, ...this.nested], ({ manifest }) => textAt(manifest, 'name'))
    const owner = this.#byName.get(name)?.[0]
    if (!owner || name === undefined) return undefined
    const paths = this.declared(owner, `.${specifier.slice(name.length)}`)
    const files = (paths.length ? paths : ['index.js']).flatMap(path => this.entry(path, owner, role) ?? [])
    // A nested package may only share its name with the one that is really installed.
    return files.length || owner === this.root ? files : undefined
  }
}
