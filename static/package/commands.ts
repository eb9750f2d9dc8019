/** Follows a program's commands into the package's own scripts and code. */
import type { Analysis } from '../code/analyse.ts'
import type { Site } from '../code/facts.ts'
import { PACKAGE_ROOT } from '../code/origins.ts'
import { HOLE } from '../code/values.ts'
import { CODE_FILE, SHELL_FILE, type Files } from './files.ts'
import { textAt } from './manifest.ts'
import type { Part } from './part.ts'
import type { LocalPackage, Resolver } from './resolver.ts'
import { programOf, readShell, type ShellReading } from './shell.ts'

const RUNS_JAVASCRIPT = /^(?:node|tsx|ts-node|bun|deno|)$/

/** What all the programs of one package share. */
export interface Shared {
  readonly files: Files
  readonly resolver: Resolver
  /** Files, and scripts as `package.json#name`. */
  readonly analysed: Set<string>
  /** Files that something else starts as a program of their own. */
  readonly children: Set<string>
  /** The same for the code of a `node -e`. */
  readonly inlineChildren: { code: string; site: Site }[]
}

export class Commands {
  readonly #surface: Shared
  readonly #analysis: Analysis
  readonly #part: Part

  constructor(surface: Shared, analysis: Analysis, part: Part) {
    this.#surface = surface
    this.#analysis = analysis
    this.#part = part
  }

  runFile(file: string, isScript: boolean, owner?: LocalPackage): void {
    if (!isScript) return this.#analysis.load(file)
    const text = this.#surface.analysed.has(file) ? undefined : this.#surface.files.text(file, this.#part.role)
    this.#surface.analysed.add(file)
    this.#surface.files.claim(file, this.#part.role)
    if (text !== undefined && this.readScript(text, { file, offset: 0 }, owner, file).broken) {
      this.#surface.files.gap(file, 'unparsable', 'it is not a shell script that can be read', this.#part.role)
    }
  }

  /** Reads a script, and with an `owner` follows it into that package's files and other scripts. */
  readScript(script: string, site: Site, owner?: LocalPackage, file?: string): ShellReading {
    const reading = readShell(script, file)
    this.#part.scripts.push({ site, reading })
    for (const words of owner ? reading.commands : []) this.#follow(words, site, owner as LocalPackage)
    return reading
  }

  #follow(words: string[], site: Site, owner: LocalPackage): void {
    const { files, resolver, children, inlineChildren } = this.#surface
    const { role } = this.#part
    // What these start joins their own analysis, so that a module which they share is read once.
    const isOwnProgram = role === 'install' || role === 'child'
    const program = programOf(words).replaceAll(HOLE, '')
    const inline = program === 'node' ? words.findIndex(word => /^(?:-[ep]|--eval|--print)$/.test(word)) : -1
    const code = words[inline + 1]
    if (inline > 0 && code !== undefined) {
      if (code.includes(HOLE)) return
      if (isOwnProgram) this.#analysis.snippet(site.file, code, site.offset)
      else if (role === 'host') inlineChildren.push({ code, site })
      return
    }
    if (/^(?:npm|pnpm|yarn|bun)$/.test(program) && role === 'install')
      this.runLifecycle(owner, words[words[1] === 'run' ? 2 : 1] ?? '')
    const isRunner = RUNS_JAVASCRIPT.test(program) || /^(?:\w*sh|source|\.|python[\d.]*|powershell)$/.test(program)
    for (const word of isRunner ? words.slice(1) : words.slice(0, 1).filter(first => first.includes('/'))) {
      const isOwn = word.startsWith(PACKAGE_ROOT)
      if (word.includes(HOLE) || word.startsWith('-') || (!isOwn && role === 'host')) continue
      const file = resolver.fileOrSource(isOwn ? word.slice(PACKAGE_ROOT.length + 1) : owner.folder + word, role)
      if (file === undefined || file.endsWith('.json')) continue
      const isScript = SHELL_FILE.test(file) || (!CODE_FILE.test(file) && program.endsWith('sh'))
      if (!isScript && !CODE_FILE.test(file) && program !== 'node') {
        files.claim(file, role === 'install' ? 'install' : 'child')
        if (role === 'install')
          files.gap(file, 'unparsable', 'it runs on install, and is neither JavaScript nor shell', role)
      } else if (isOwnProgram) this.runFile(file, isScript, owner)
      else children.add(file)
    }
  }

  runLifecycle(owner: LocalPackage, name: string): void {
    const file = `${owner.folder}package.json`
    const script = textAt(owner.manifest, 'scripts', name)
    if (script === undefined || this.#surface.analysed.has(`${file}#${name}`)) return
    this.#surface.analysed.add(`${file}#${name}`)
    const site = { file, offset: Math.max(0, this.#surface.files.text(file)?.indexOf(`"${name}"`) ?? 0) }
    if (this.readScript(script, site, owner).broken)
      this.#surface.files.gap(file, 'unparsable', `its ${name} script cannot be read`, 'install')
    for (const hook of [`pre${name}`, `post${name}`]) this.runLifecycle(owner, hook)
  }
}
