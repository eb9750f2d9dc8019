/** A target's files, wherever they came from. Links are followed inside this listing only, never on a disk. */
import { posix } from 'node:path'
import type { ScanGap, ScanReport } from '../../evidence/scan-report.ts'
import { UserError } from '../../evidence/words.ts'
import { inMebibytes, LIMITS } from '../limits.ts'

const MAX_LINK_HOPS = 16

export interface TreeFile {
  size: number
  executable?: boolean
  read(): Uint8Array
}

export const isExecutable = (mode = 0): boolean => (mode & 0o111) !== 0

export const leadsOutside = (path: string): boolean => path === '..' || /^(?:\.\.\/|\/|[a-z]:)/i.test(path)

export class Tree {
  readonly files = new Map<string, TreeFile>()
  /** Where each link leads, from the root. `..` stands for anywhere that is not in the target. */
  readonly links = new Map<string, string>()
  readonly gaps: ScanGap[] = []
  source: NonNullable<ScanReport['source']>
  /** The repository that the registry lists for the package. */
  listedRepository: string | undefined
  /** For a folder: changes whenever one of its files does, and costs no read of one. */
  stamp: string | undefined
  /** The installed package that this one gets by that name. `id` is the same wherever it is reached from. */
  dependency: (name: string) => { id: string; open(): Tree } | undefined = name => this.#shipped(name, '')
  #bytes = 0
  #entries = 0

  constructor(source: Tree['source']) {
    this.source = source
  }

  /** Counts an entry against the limits. @throws UserError once the target is past one. */
  admit(path: string, size = 0): void {
    const refuse = (what: string): never => {
      throw new UserError(`The target has ${what}, which is more than a scan accepts.`)
    }
    if (++this.#entries > LIMITS.files) refuse(`over ${LIMITS.files.toLocaleString('en-US')} files and folders`)
    if ((this.#bytes += size) > LIMITS.totalBytes) refuse(`over ${inMebibytes(LIMITS.totalBytes)} of files`)
    if (path.split('/').length > LIMITS.folderDepth) refuse(`folders nested over ${LIMITS.folderDepth} deep`)
  }

  addLink(path: string, target: string): void {
    this.files.delete(path)
    this.links.set(path, /^(?:\/|[a-z]:)/i.test(target) ? '..' : posix.join(posix.dirname(path), target))
  }

  /** The path with its links followed. It may lead outside. */
  follow(path: string): string {
    for (let hops = 0; hops < MAX_LINK_HOPS; hops++) {
      if (this.links.size === 0 || leadsOutside(path)) return path
      const parts = path.split('/')
      const at = parts.findIndex((_, index) => this.links.has(parts.slice(0, index + 1).join('/')))
      if (at < 0) return path
      path = posix.join(this.links.get(parts.slice(0, at + 1).join('/')) as string, ...parts.slice(at + 1))
    }
    return '..'
  }

  /** The part below a folder, as a target of its own. */
  below(folder: string): Tree {
    const part = new Tree(this.source)
    const prefix = `${folder}/`
    for (const [path, file] of this.files) if (path.startsWith(prefix)) part.files.set(path.slice(prefix.length), file)
    for (const [path, target] of this.links) {
      if (path.startsWith(prefix)) part.links.set(path.slice(prefix.length), posix.relative(`/${folder}`, `/${target}`))
    }
    return part
  }

  /** A package that came inside the target, under `node_modules`. */
  #shipped(name: string, from: string): ReturnType<Tree['dependency']> {
    const id = [`${from}node_modules/${name}`, `node_modules/${name}`].find(folder =>
      [`${folder}/package.json`, `${folder}/index.js`].some(file => this.files.has(file)),
    )
    if (id === undefined) return undefined
    return {
      id,
      open: () => Object.assign(this.below(id), { dependency: (next: string) => this.#shipped(next, `${id}/`) }),
    }
  }
}
