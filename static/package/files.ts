/** One package's files as text, what each is for, and what could not be read. */
import { RUNTIME_ROLES, type Role, type ScanGap } from '../../evidence/scan-report.ts'
import { getOrCreate, isRecord } from '../../evidence/values.ts'
import { messageOf } from '../../evidence/words.ts'
import { inMebibytes, LIMITS } from '../limits.ts'
import { leadsOutside, type Tree } from '../sources/tree.ts'

export const CODE_FILE = /(?<!\.d)\.[cm]?[jt]sx?$/
export const SHELL_FILE = /\.(?:sh|bash|zsh|ps1|bat|cmd)$/
export const YAML_FILE = /\.ya?ml$/
export const BINARY_FILE =
  /\.(?:png|jpe?g|gif|webp|ico|avif|mp[34]|webm|wav|ogg|mov|woff2?|[ot]tf|pdf|zip|t?gz|wasm|node|exe|dll|so|dylib)$/i

const TEST =
  /(?:^|\/)(?:tests?|__tests__|__mocks__|specs?|e2e|fixtures?|testdata)\/|[._-](?:test|spec|e2e)\.\w+$|(?:^|\/)test[_-][^/]*$/
const INSTRUCTIONS =
  /(?:^|\/)SKILL\.md$|\.prompt\.md$|(?:^|\/)(?:skills?|prompts?|presets?|personas?)\/(?!.*README).*\.(?:md|txt)$/i
const DOCUMENT = /\.(?:mdx?|txt|rst)$|(?:^|\/)(?:docs?|examples?|demos?|website)\/|(?:^|\/)LICEN[CS]E/i
const DATA_FOLDER = /^(?:data|assets|resources|skills?)\//

export const isRuntime = (role: Role): boolean => (RUNTIME_ROLES as readonly Role[]).includes(role)

/** The role of a file that no entry point reaches. Tooling folders such as `.github` are the author's own. */
export function roleByPath(file: string): Role {
  if (INSTRUCTIONS.test(file) && !/^(?:\.|tests?\/|docs?\/)/.test(file)) return 'instructions'
  if (TEST.test(file)) return 'test'
  if (DATA_FOLDER.test(file) && (CODE_FILE.test(file) || SHELL_FILE.test(file))) return 'data'
  return DOCUMENT.test(file) ? 'document' : 'unreached'
}

export const isInDataFolder = (file: string): boolean => DATA_FOLDER.test(file)

/** How a scan survives a parser that kills its process. */
export interface ParseWatch {
  /** Told before each parse. */
  starting(key: string): void
  /** What killed an earlier try. */
  fatal: ReadonlySet<string>
}

const decoder = new TextDecoder()

export class Files {
  /** The first role that reached each file. */
  readonly roles = new Map<string, Role>()
  readonly diagnostics = new Set<string>()
  readonly #gaps = new Map<string, ScanGap>()
  readonly #texts = new Map<string, string | undefined>()
  readonly tree: Tree
  /** The package's own files, in order. */
  readonly paths: string[]

  constructor(tree: Tree) {
    this.tree = tree
    this.paths = [...tree.files.keys()].filter(path => !/(?:^|\/)node_modules\//.test(path)).sort()
  }

  get gaps(): ScanGap[] {
    return [...this.tree.gaps, ...this.#gaps.values()]
  }

  roleOf(file: string): Role {
    return this.roles.get(file) ?? roleByPath(file)
  }

  claim(file: string, role: Role): void {
    if (!this.roles.has(file)) this.roles.set(file, role)
  }

  gap(file: string, reason: ScanGap['reason'], detail: string, role: Role): void {
    const gap = getOrCreate(this.#gaps, `${reason}:${file}`, () => ({ file, reason, detail, canRun: false }))
    gap.canRun ||= isRuntime(role)
  }

  /** The file at a path, through links. A path that leaves the target is a gap. */
  find(path: string, role: Role): string | undefined {
    const file = this.tree.follow(path)
    if (file !== path && leadsOutside(file))
      this.gap(path, 'outside-target', 'it is a link that leads out of the target', role)
    return this.tree.files.has(file) ? file : undefined
  }

  text(file: string, role: Role = this.roleOf(file)): string | undefined {
    const entry = this.tree.files.get(file)
    if (!entry) return undefined
    if (entry.size > LIMITS.fileBytes) {
      this.gap(file, 'oversized', `it is over ${inMebibytes(LIMITS.fileBytes)}`, role)
      return undefined
    }
    try {
      return getOrCreate(this.#texts, file, () => decoder.decode(entry.read()))
    } catch {
      this.gap(file, 'unreadable', 'the system refuses to read it', role)
      return undefined
    }
  }

  /** A manifest or patch as data. One that is broken or past the limits is a gap. */
  config(file: string, role: Role, parse: (text: string, origin: string) => unknown): unknown {
    const text = this.text(file, role)
    if (text === undefined) return undefined
    try {
      // Counted before parsing, which costs far more.
      if (
        text.length <= LIMITS.configBytes &&
        text.split(/[\n,[{]/, LIMITS.configNodes + 1).length <= LIMITS.configNodes
      ) {
        const data = parse(text, 'it')
        if (fitsLimits(data)) return data
      }
      const limits = `${inMebibytes(LIMITS.configBytes)}, ${LIMITS.configNodes} values or ${LIMITS.configDepth} levels`
      this.gap(file, 'oversized', `it has over ${limits}`, role)
    } catch (error) {
      this.gap(file, 'unparsable', messageOf(error).replace(/^it: /, ''), role)
    }
    return undefined
  }
}

function fitsLimits(data: unknown): boolean {
  let room: number = LIMITS.configNodes
  const fits = (value: unknown, depth: number): boolean =>
    room-- > 0 &&
    depth <= LIMITS.configDepth &&
    (!(isRecord(value) || Array.isArray(value)) || Object.values(value).every(inner => fits(inner, depth + 1)))
  return fits(data, 0)
}
