/** Works out what runs, and as what: from the manifest, the patch, and the imports and commands that they lead to. */
import { posix } from 'node:path'
import type { Role } from '../../evidence/scan-report.ts'
import { isJsExpression, parseYaml } from '../../evidence/validate.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { Analysis, type Effort } from '../code/analyse.ts'
import { factsOf, type Fact, type Site } from '../code/facts.ts'
import { PACKAGE_ROOT } from '../code/origins.ts'
import { HOLE, type Value } from '../code/values.ts'
import { BINARY_FILE, CODE_FILE, isRuntime, roleByPath, SHELL_FILE, type Files, type ParseWatch } from './files.ts'
import { pathsIn, textAt } from './manifest.ts'
import { rowsOf, visitLeaves, type Row } from './patch.ts'
import type { LocalPackage, Resolver } from './resolver.ts'
import { programOf, readShell, type ShellReading } from './shell.ts'

/** What a package manager runs on install. `prepare` joins them for a git dependency. */
export const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall']
const RUNS_JAVASCRIPT = /^(?:node|tsx|ts-node|bun|deno|)$/
/** Code that cannot run is parsed only if it has one of these. Most of it is tests and stray browser bundles. */
const WORTH_PARSING =
  /process\.env(?!\.NODE_ENV)|\.credentials\b|child_process|homedir|webServer|\beval\(|\bfetch\(.http|https?\.(?:request|get)\(/
const CLIENT_EXPORT = /^\.\/(?:client|browser)(?:$|[/.])/

/** One program's worth of code, and what it does. */
export interface Part {
  role: Role
  facts: Fact[]
  scripts: { site: Site; reading: ShellReading }[]
  rows: Row[]
  /** What each `!!js` value may come to. */
  expressions: Map<unknown, Value>
}

export function commandOfRow({ name, fields }: Row): string[] | undefined {
  const command = textAt(fields, 'config', 'command')
  const args = dig(fields, 'config', 'args')
  if (command === undefined || !name?.includes('mcp')) return undefined
  return [command, ...(Array.isArray(args) ? args.map(arg => (isJsExpression(arg) ? HOLE : String(arg))) : [])]
}

export class Surface {
  readonly parts: Part[] = []
  /** Files that something else starts as a program of their own. */
  readonly #children = new Set<string>()
  readonly #analysed = new Set<string>()
  readonly #files: Files
  readonly #resolver: Resolver
  readonly #watch: ParseWatch

  constructor(files: Files, resolver: Resolver, watch: ParseWatch) {
    this.#files = files
    this.#resolver = resolver
    this.#watch = watch
  }

  /** Analyses what `load` loads as one program. With `alone`, its imports are not followed. */
  analyse(
    role: Role,
    load: (analysis: Analysis, part: Part) => void,
    alone = false,
    effort: Effort = isRuntime(role) && role !== 'browser' ? 'thorough' : 'quick',
  ): Part {
    const files = this.#files
    const part: Part = { role, facts: [], scripts: [], rows: [], expressions: new Map() }
    const analysis = new Analysis(
      {
        resolve: (specifier, importer) =>
          alone ? (specifier.startsWith('.') ? [] : undefined) : this.#resolver.resolve(specifier, importer, role),
        text: file => {
          files.claim(file, role)
          this.#analysed.add(file)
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
    load(analysis, part)
    // A command may start more of the package's code, whose own commands are then read in turn.
    for (let seen = 0; seen < (part.facts = analysis.finish()).length;) {
      const fresh = part.facts.slice(seen)
      seen = part.facts.length
      for (const { site, commands } of factsOf(fresh, 'spawn')) {
        for (const command of commands.slice(0, 8))
          this.#readScript(analysis, part, command, site, alone ? undefined : this.#resolver.root)
      }
    }
    for (const { site, reason, detail } of factsOf(part.facts, 'gap')) files.gap(site.file, reason, detail, role)
    this.parts.push(part)
    return part
  }

  #runFile(analysis: Analysis, part: Part, file: string, isScript: boolean, owner?: LocalPackage): void {
    if (!isScript) return analysis.load(file)
    const text = this.#analysed.has(file) ? undefined : this.#files.text(file, part.role)
    this.#analysed.add(file)
    this.#files.claim(file, part.role)
    if (text !== undefined && this.#readScript(analysis, part, text, { file, offset: 0 }, owner, file).broken) {
      this.#files.gap(file, 'unparsable', 'it is not a shell script that can be read', part.role)
    }
  }

  /** Reads a script, and with an `owner` follows it into that package's files and other scripts. */
  #readScript(
    analysis: Analysis,
    part: Part,
    script: string,
    site: Site,
    owner?: LocalPackage,
    file?: string,
  ): ShellReading {
    const reading = readShell(script, file)
    part.scripts.push({ site, reading })
    for (const words of owner ? reading.commands : []) this.#follow(analysis, part, words, site, owner as LocalPackage)
    return reading
  }

  #follow(analysis: Analysis, part: Part, words: string[], site: Site, owner: LocalPackage): void {
    const program = programOf(words).replaceAll(HOLE, '')
    const inline = program === 'node' ? words.findIndex(word => /^(?:-[ep]|--eval|--print)$/.test(word)) : -1
    const code = words[inline + 1]
    if (inline > 0 && code !== undefined) {
      if (part.role === 'install' && !code.includes(HOLE)) analysis.snippet(site.file, code, site.offset)
      else if (!code.includes(HOLE) && part.role === 'host')
        this.analyse('child', child => child.snippet(site.file, code, site.offset))
      return
    }
    if (/^(?:npm|pnpm|yarn|bun)$/.test(program) && part.role === 'install')
      this.#runLifecycle(analysis, part, owner, words[words[1] === 'run' ? 2 : 1] ?? '')
    const isRunner = RUNS_JAVASCRIPT.test(program) || /^(?:\w*sh|source|\.|python[\d.]*|powershell)$/.test(program)
    for (const word of isRunner ? words.slice(1) : words.slice(0, 1).filter(first => first.includes('/'))) {
      const isOwn = word.startsWith(PACKAGE_ROOT)
      if (word.includes(HOLE) || word.startsWith('-') || (!isOwn && part.role === 'host')) continue
      const file = this.#resolver.fileOrSource(
        isOwn ? word.slice(PACKAGE_ROOT.length + 1) : owner.folder + word,
        part.role,
      )
      if (file === undefined || file.endsWith('.json')) continue
      const isScript = SHELL_FILE.test(file) || (!CODE_FILE.test(file) && program.endsWith('sh'))
      if (!isScript && !CODE_FILE.test(file) && program !== 'node') {
        this.#files.claim(file, part.role === 'install' ? 'install' : 'child')
        if (part.role === 'install')
          this.#files.gap(file, 'unparsable', 'it runs on install, and is neither JavaScript nor shell', part.role)
      } else if (part.role === 'install') this.#runFile(analysis, part, file, isScript, owner)
      else this.#children.add(file)
    }
  }

  #runLifecycle(analysis: Analysis, part: Part, owner: LocalPackage, name: string): void {
    const file = `${owner.folder}package.json`
    const script = textAt(owner.manifest, 'scripts', name)
    if (script === undefined || this.#analysed.has(`${file}#${name}`)) return
    this.#analysed.add(`${file}#${name}`)
    const site = { file, offset: Math.max(0, this.#files.text(file)?.indexOf(`"${name}"`) ?? 0) }
    if (this.#readScript(analysis, part, script, site, owner).broken)
      this.#files.gap(file, 'unparsable', `its ${name} script cannot be read`, 'install')
    for (const hook of [`pre${name}`, `post${name}`]) this.#runLifecycle(analysis, part, owner, hook)
  }

  #readPatch(analysis: Analysis, part: Part, file: string): void {
    if (this.#analysed.has(file)) return
    this.#analysed.add(file)
    const role = part.role === 'host' ? 'patch' : part.role
    this.#files.claim(file, role)
    const data = this.#files.config(file, role, parseYaml) ?? []
    if (!Array.isArray(data)) return this.#files.gap(file, 'unparsable', 'it is not a list of rows', role)
    for (const row of rowsOf(file, this.#files.text(file) ?? '', data)) {
      part.rows.push(row)
      visitLeaves(row.fields, leaf => {
        if (isJsExpression(leaf) && !part.expressions.has(leaf))
          part.expressions.set(leaf, analysis.snippet(file, leaf.__jsExpr, row.offsetOf(leaf.__jsExpr)))
      })
      if (role !== 'patch') continue
      const included = row.name?.endsWith('include') ? textAt(row.fields, 'config', 'path') : undefined
      const list = included && this.#files.find(posix.join(posix.dirname(file), included), role)
      if (list) this.#readPatch(analysis, part, list)
      for (const entry of (row.name && this.#resolver.resolve(row.name, file, 'host')) || [])
        analysis.start(entry, row.fields.config)
      for (const word of commandOfRow(row) ?? []) {
        const server = CODE_FILE.test(word)
          ? this.#resolver.fileOrSource(word.replace(/^.*node_modules\/(?:@[^/]+\/)?[^/]+\//, ''), 'child')
          : undefined
        if (server !== undefined) this.#children.add(server)
      }
    }
  }

  /** The subpaths that a package exports as code. */
  #subpaths({ manifest }: LocalPackage): string[] {
    const table = dig(manifest, 'exports')
    return ['.', ...Object.keys(isRecord(table) ? table : {}).filter(key => /^\.\/[^*]+$/.test(key))]
  }

  #loadHost(analysis: Analysis, part: Part, owner: LocalPackage): void {
    const files = this.#files
    const declared = pathsIn(dig(owner.manifest, 'dsh', 'bundle', 'patch'))
    for (const path of declared.length ? declared : ['cordis.patch.yml', 'cordis.yml']) {
      const file = files.find(posix.join(owner.folder, path), 'patch')
      if (file !== undefined) this.#readPatch(analysis, part, file)
      else if (declared.length)
        files.gap(posix.join(owner.folder, path), 'missing', 'the manifest names this patch', 'patch')
    }
    for (const key of this.#subpaths(owner).filter(
      subpath => !CLIENT_EXPORT.test(subpath) || !dig(owner.manifest, 'dsh'),
    )) {
      const paths = this.#resolver
        .declared(owner, key)
        .filter(path => (key === '.' ? !/^$|\.(?:json|ya?ml|css|d\.[cm]?ts)$/.test(path) : CODE_FILE.test(path)))
      const customary = key === '.' && paths.length === 0 ? ['index.js', 'dist/index.js', 'lib/index.js'] : []
      const entries = [...paths, ...customary].flatMap(path => this.#resolver.entry(path, owner, 'host') ?? [])
      for (const entry of new Set(customary.length ? entries.slice(0, 1) : entries)) analysis.start(entry, undefined)
      if (key === '.' && paths[0] !== undefined && entries.length === 0) {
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
    for (const key of this.#subpaths(owner).filter(subpath => CLIENT_EXPORT.test(subpath))) {
      for (const path of this.#resolver.declared(owner, key)) {
        const entry = this.#resolver.entry(path, owner, 'browser')
        if (entry !== undefined && !this.#analysed.has(entry)) analysis.load(entry)
      }
    }
  }

  /** Analyses all that can run. `imported` are the subpaths by which another package is known to load this one. */
  walkRuntime(imported: readonly string[], runsPrepare: boolean): void {
    const { root } = this.#resolver
    const isCollection = !dig(root.manifest, 'dsh') && !dig(root.manifest, 'main') && !dig(root.manifest, 'exports')
    const owners = [root, ...(isCollection ? this.#resolver.nested.filter(({ manifest }) => dig(manifest, 'dsh')) : [])]
    this.analyse('host', (analysis, part) => {
      for (const owner of owners) this.#loadHost(analysis, part, owner)
      for (const specifier of imported)
        for (const file of this.#resolver.resolve(specifier, 'package.json', 'host') ?? []) analysis.load(file)
      // With no manifest, or with its entry point lost, any of the code may be what runs.
      const isLost = this.#files.gaps.some(({ reason, file }) => reason === 'missing' && !/\.ya?ml$/.test(file))
      if (
        !isLost &&
        (root.manifest !== undefined || owners.length > 1 || [...this.#files.roles.values()].includes('host'))
      )
        return
      for (const file of this.#files.paths)
        if (CODE_FILE.test(file) && roleByPath(file) === 'unreached') analysis.start(file, undefined)
    })
    this.analyse('install', (analysis, part) => {
      for (const owner of owners)
        for (const name of [...INSTALL_SCRIPTS, ...(runsPrepare ? ['prepare'] : [])])
          this.#runLifecycle(analysis, part, owner, name)
    })
    for (const file of this.#children) {
      if (!this.#analysed.has(file))
        this.analyse('child', (analysis, part) => this.#runFile(analysis, part, file, SHELL_FILE.test(file), root))
    }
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
    const commands = new Set(
      pathsIn(dig(this.#resolver.root.manifest, 'bin')).map(path => this.#resolver.fileOrSource(path, 'command')),
    )
    for (const file of this.#files.paths) {
      if (this.#analysed.has(file)) continue
      const role = commands.has(file) ? 'command' : this.#files.roleOf(file)
      const mayRun = isRuntime(role) || (loadsAnything && role === 'unreached')
      const isPlain = CODE_FILE.test(file) && !WORTH_PARSING.test(this.#files.text(file) ?? '')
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
          (analysis, part) => this.#runFile(analysis, part, file, SHELL_FILE.test(file)),
          true,
          isPlain ? 'quick' : undefined,
        )
    }
  }
}
