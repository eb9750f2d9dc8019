/** Works out what runs, and as what: from the manifest, the patch, and the imports and commands that they lead to. */
import { posix } from 'node:path'
import type { Role } from '../../evidence/scan-report.ts'
import { isJsExpression, parseYaml } from '../../evidence/yaml.ts'
import { dig } from '../../evidence/values.ts'
import { Analysis, type Effort } from '../code/analyse.ts'
import { factsOf } from '../code/facts.ts'
import { Commands, type Shared } from './commands.ts'
import { BINARY_FILE, CODE_FILE, isRuntime, roleByPath, SHELL_FILE, YAML_FILE } from './files.ts'
import type { Files, ParseWatch } from './files.ts'
import { pathsIn, subpathsOf, textAt } from './manifest.ts'
import { commandOfRow, type Part } from './part.ts'
import { rowsOf, visitLeaves } from './patch.ts'
import type { LocalPackage, Resolver } from './resolver.ts'

/** What a package manager runs on install. `prepare` joins them for a git dependency. */
export const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall']
/** Code that cannot run is parsed only if it has one of these. Most of it is tests and stray browser bundles. */
const WORTH_PARSING =
  /process\.env(?!\.NODE_ENV)|\.credentials\b|child_process|homedir|webServer|\beval\(|\bfetch\(.http|https?\.(?:request|get)\(/
const CLIENT_EXPORT = /^\.\/(?:client|browser)(?:$|[/.])/

export class Surface implements Shared {
  readonly parts: Part[] = []
  readonly children = new Set<string>()
  readonly inlineChildren: Shared['inlineChildren'] = []
  readonly analysed = new Set<string>()
  readonly files: Files
  readonly resolver: Resolver
  readonly #watch: ParseWatch

  constructor(files: Files, resolver: Resolver, watch: ParseWatch) {
    this.files = files
    this.resolver = resolver
    this.#watch = watch
  }

  /** Analyses what `load` loads as one program. With `alone`, its imports are not followed. */
  analyse(
    role: Role,
    load: (analysis: Analysis, part: Part, commands: Commands) => void,
    alone = false,
    effort: Effort = isRuntime(role) && role !== 'browser' ? 'thorough' : 'quick',
  ): Part {
    const files = this.files
    const part: Part = { role, facts: [], scripts: [], rows: [], expressions: new Map() }
    const analysis = new Analysis(
      {
        resolve: (specifier, importer) =>
          alone ? (specifier.startsWith('.') ? [] : undefined) : this.resolver.resolve(specifier, importer, role),
        text: file => {
          files.claim(file, role)
          this.analysed.add(file)
          return files.text(file, role)
        },
        data: file => (BINARY_FILE.test(file) ? undefined : files.text(file)),
        mayParse: file => {
          if (this.#watch.fatal.has(file)) files.gap(file, 'unparsable', 'it crashes the parser', role)
          else this.#watch.starting(file)
          return !this.#watch.fatal.has(file)
        },
      },
      effort,
    )
    const commands = new Commands(this, analysis, part)
    load(analysis, part, commands)
    // A command may start more of the package's code, whose own commands are then read in turn.
    for (let seen = 0; seen < (part.facts = analysis.finish()).length;) {
      const fresh = part.facts.slice(seen)
      seen = part.facts.length
      for (const { site, commands: lines } of factsOf(fresh, 'spawn')) {
        for (const line of lines.slice(0, 8)) commands.readScript(line, site, alone ? undefined : this.resolver.root)
      }
    }
    for (const { site, reason, detail } of factsOf(part.facts, 'gap')) files.gap(site.file, reason, detail, role)
    this.parts.push(part)
    return part
  }

  #readPatch(analysis: Analysis, part: Part, file: string): void {
    if (this.analysed.has(file)) return
    this.analysed.add(file)
    const role = part.role === 'host' ? 'patch' : part.role
    this.files.claim(file, role)
    const data = this.files.config(file, role, parseYaml) ?? []
    if (!Array.isArray(data)) return this.files.gap(file, 'unparsable', 'it is not a list of rows', role)
    for (const row of rowsOf(file, this.files.text(file) ?? '', data)) {
      part.rows.push(row)
      visitLeaves(row.fields, leaf => {
        if (isJsExpression(leaf) && !part.expressions.has(leaf))
          part.expressions.set(leaf, analysis.snippet(file, leaf.__jsExpr, row.offsetOf(leaf.__jsExpr)))
      })
      if (role !== 'patch') continue
      const included = row.name?.endsWith('include') ? textAt(row.fields, 'config', 'path') : undefined
      const list = included && this.files.find(posix.join(posix.dirname(file), included), role)
      if (list) this.#readPatch(analysis, part, list)
      for (const entry of (row.name && this.resolver.resolve(row.name, file, 'host')) || [])
        analysis.start(entry, row.fields.config, part.expressions)
      for (const word of commandOfRow(row, part) ?? []) {
        const server = CODE_FILE.test(word)
          ? this.resolver.fileOrSource(word.replace(/^.*node_modules\/(?:@[^/]+\/)?[^/]+\//, ''), 'child')
          : undefined
        if (server !== undefined) this.children.add(server)
      }
    }
  }

  #loadHost(analysis: Analysis, part: Part, owner: LocalPackage, isLibrary: boolean): void {
    const files = this.files
    const declared = pathsIn(dig(owner.manifest, 'dsh', 'bundle', 'patch'))
    for (const path of declared.length ? declared : ['cordis.patch.yml', 'cordis.yml']) {
      const file = files.find(posix.join(owner.folder, path), 'patch')
      if (file !== undefined) this.#readPatch(analysis, part, file)
      else if (declared.length)
        files.gap(posix.join(owner.folder, path), 'missing', 'the manifest names this patch', 'patch')
    }
    for (const key of subpathsOf(owner.manifest).filter(
      subpath => !CLIENT_EXPORT.test(subpath) || !dig(owner.manifest, 'dsh'),
    )) {
      const paths = this.resolver
        .declared(owner, key)
        .filter(path => (key === '.' ? !/^$|\.(?:json|ya?ml|css|d\.[cm]?ts)$/.test(path) : CODE_FILE.test(path)))
      const customary = key === '.' && paths.length === 0 ? ['index.js', 'dist/index.js', 'lib/index.js'] : []
      const entries = [...paths, ...customary].flatMap(path => this.resolver.entry(path, owner, 'host') ?? [])
      for (const entry of new Set(customary.length ? entries.slice(0, 1) : entries)) analysis.start(entry)
      // An installed library is built already, and one that is used by its subpaths may have no main file.
      if (key === '.' && paths[0] !== undefined && entries.length === 0 && !isLibrary) {
        files.gap(
          posix.join(owner.folder, paths[0]),
          'missing',
          'this entry point is not there, and no source for it was found',
          'host',
        )
      }
    }
  }

  #loadClient(analysis: Analysis, owner: LocalPackage): void {
    for (const key of subpathsOf(owner.manifest).filter(subpath => CLIENT_EXPORT.test(subpath))) {
      for (const path of this.resolver.declared(owner, key)) {
        const entry = this.resolver.entry(path, owner, 'browser')
        if (entry !== undefined && !this.analysed.has(entry)) analysis.load(entry)
      }
    }
  }

  /** Analyses all that can run. For a dependency, `imported` are the subpaths by which it is known to be loaded. */
  walkRuntime(imported: readonly string[] | undefined, runsPrepare: boolean): void {
    const { root } = this.resolver
    const isCollection = !dig(root.manifest, 'dsh') && !dig(root.manifest, 'main') && !dig(root.manifest, 'exports')
    const owners = [root, ...(isCollection ? this.resolver.nested.filter(({ manifest }) => dig(manifest, 'dsh')) : [])]
    this.analyse('host', (analysis, part) => {
      for (const owner of owners) this.#loadHost(analysis, part, owner, imported !== undefined)
      for (const path of (imported ?? []).flatMap(subpath => this.resolver.declared(root, subpath))) {
        const file = this.resolver.entry(path, root, 'host')
        if (file !== undefined) analysis.load(file)
      }
      // With no manifest, or with its entry point lost, any of the code may be what runs.
      const isLost = this.files.gaps.some(({ reason, file }) => reason === 'missing' && !YAML_FILE.test(file))
      if (
        !isLost &&
        (root.manifest !== undefined || owners.length > 1 || [...this.files.roles.values()].includes('host'))
      )
        return
      for (const file of this.files.paths)
        if (CODE_FILE.test(file) && roleByPath(file) === 'unreached') analysis.start(file)
    })
    this.analyse('install', (_analysis, _part, commands) => {
      for (const owner of owners)
        for (const name of [...INSTALL_SCRIPTS, ...(runsPrepare ? ['prepare'] : [])]) commands.runLifecycle(owner, name)
    })
    const children = [...this.children].filter(file => !this.analysed.has(file))
    this.analyse('child', (analysis, _part, commands) => {
      for (const file of children) commands.runFile(file, SHELL_FILE.test(file), root)
      for (const { code, site } of this.inlineChildren) analysis.snippet(site.file, code, site.offset)
    })
    this.analyse('browser', analysis => owners.forEach(owner => this.#loadClient(analysis, owner)))
  }

  /** Whether the host code loads modules by computed names, so that a file which nothing names may still run. */
  get loadsAnything(): boolean {
    return this.parts.some(
      ({ role, facts }) => role === 'host' && factsOf(facts, 'sign').some(({ sign }) => sign === 'computed-module'),
    )
  }

  /** Analyses each remaining file on its own, for the risk of the whole repository. */
  walkRest(): void {
    const { loadsAnything } = this
    const programs = new Set(
      pathsIn(dig(this.resolver.root.manifest, 'bin')).map(path => this.resolver.fileOrSource(path, 'command')),
    )
    for (const file of this.files.paths) {
      if (this.analysed.has(file)) continue
      const role = programs.has(file) ? 'command' : this.files.roleOf(file)
      const mayRun = isRuntime(role) || (loadsAnything && role === 'unreached')
      const isPlain = CODE_FILE.test(file) && !WORTH_PARSING.test(this.files.text(file) ?? '')
      if (isPlain && !mayRun) continue
      if (/cordis[\w.-]*\.ya?ml$/.test(file))
        this.analyse(
          isRuntime(role) ? 'unreached' : role,
          (analysis, part) => this.#readPatch(analysis, part, file),
          true,
        )
      else if (CODE_FILE.test(file) || SHELL_FILE.test(file))
        this.analyse(
          role,
          (_analysis, _part, commands) => commands.runFile(file, SHELL_FILE.test(file)),
          true,
          isPlain ? 'quick' : undefined,
        )
    }
  }
}
