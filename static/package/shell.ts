/** Reads a shell script, on a real grammar, for what it downloads, runs and sends. */
import { forEachChild, parse, type SimpleCommand as Command, type SyntaxNode } from '../../judge/tools/shell/grammar.ts'
import { attempt } from '../../evidence/disk.ts'
import { PERSISTENCE_PLACES, placeFinder } from '../../evidence/places.ts'
import { isSecretName } from '../../evidence/secrets/catalogue.ts'
import { credentialPlaceOf, inAnyHome } from '../code/origins.ts'

export interface ShellReading {
  /** Each program with its arguments. Wrappers such as `sudo` and `sh -c` are taken off. */
  commands: string[][]
  /** Each network command, with the secret variables and credential files that feed it. */
  transfers: { program: string; urls: string[]; variables: string[]; paths: string[] }[]
  runsDownload: boolean
  makesDownloadExecutable: boolean
  checksHash: boolean
  reverseShell: boolean
  /** Start-up files and schedulers that it writes. */
  persists: string[]
  broken: boolean
}

const WRAPPER = /^(?:sudo|doas|env|nohup|nice|time|exec|command|setsid|xargs|cross-env|timeout|busybox)$/
const SHELL = /^(?:ba|z|da|k)?sh$|^cmd$/
const INTERPRETER = /^(?:(?:ba|z|da|k)?sh|node|bun|deno|python[\d.]*|perl|ruby|php|pwsh|powershell|iex|eval|source|\.)$/
const DOWNLOADER = /^(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|certutil)$/
/** Options of curl whose value may be a URL that is not contacted. */
const NAMES_NO_DESTINATION = /^(?:-[edA]|--(?:referer|data[\w-]*|user-agent))$/
const POWERSHELL_RUNS = /\b(?:iex|invoke-expression)\b/i
const POWERSHELL_FETCHES = /\b(?:iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b/i
const VARIABLE = /\$\{?(\w+)\}?/g
const MAX_VARIABLE_LENGTH = 512
const MAX_NESTING = 5
const MAX_SCRIPT_LENGTH = 1 << 18

export const persistencePlaceOf = inAnyHome(placeFinder(PERSISTENCE_PLACES))

const baseName = (path: string): string => path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1)
export const programOf = ([first = '']: readonly string[]): string =>
  baseName(first)
    .toLowerCase()
    .replace(/\.(?:exe|cmd)$/, '')
const withHome = (word: string): string =>
  word
    .replace(/^(?:[\w-]+=)?[@<]/, '')
    .replace(/^\$\{?HOME\}?/, '~')
    .replace(/^\$\{?DSH_HOME\}?/, '~/.dsh')

function descendants(node: SyntaxNode, all: SyntaxNode[] = []): SyntaxNode[] {
  all.push(node)
  forEachChild(node, child => void descendants(child, all))
  return all
}

/** An interpreter runs its standard input only when it is given no program of its own. */
function runsInput(words: string[]): boolean {
  const rest = words.slice(1)
  return (
    INTERPRETER.test(programOf(words)) &&
    (rest.includes('-s') || rest.includes('-') || rest.every(word => /^-[^cemp]/.test(word)))
  )
}

function savedAs(words: string[], redirected: string[]): string[] {
  const named = words.filter((_, at) => /^(?:-\w*[oO]|--output(?:-document)?|-OutFile)$/.test(words[at - 1] ?? ''))
  const byUrl =
    programOf(words) === 'wget' || words.some(word => /^-\w*O$/.test(word))
      ? words.filter(word => word.includes('://'))
      : []
  return [...named, ...byUrl, ...redirected].map(baseName).filter(name => name && name !== 'null' && name !== '-')
}

class Reader {
  readonly reading: ShellReading = {
    commands: [],
    transfers: [],
    runsDownload: false,
    makesDownloadExecutable: false,
    checksHash: false,
    reverseShell: false,
    persists: [],
    broken: false,
  }
  readonly #downloads = new Set<string>()
  readonly #variables = new Map<string, string>()
  /** The scripts that are being read, by depth. */
  readonly #open: string[] = []

  #expand(word: string): string {
    return word.replace(
      VARIABLE,
      (whole, name: string) => this.#variables.get(name)?.slice(0, MAX_VARIABLE_LENGTH) ?? whole,
    )
  }

  #wordsOf({ name, args }: Command): string[] {
    const words = (name ? [name, ...args] : []).map(word => this.#expand(word.type === 'Word' ? word.value : word.text))
    const start = words.findIndex(
      (word, at) => !WRAPPER.test(programOf([word])) && !(at > 0 && /^-|^\d|^\w+=/.test(word)),
    )
    return start < 0 ? words : words.slice(start)
  }

  #commandsIn(node: SyntaxNode): string[][] {
    return descendants(node).flatMap(inner => (inner.type === 'Command' ? [this.#wordsOf(inner)] : []))
  }

  #noteTransfer(words: string[], feeding: string[][]): void {
    const all = feeding.flat()
    const variables = all
      .flatMap(word => [...word.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name))
      .filter(isSecretName)
    if (feeding.some(command => command.length === 1 && /^(?:env|printenv)$/.test(programOf(command))))
      variables.push('*')
    const program = programOf(words)
    const isOnlyNamed = (at: number): boolean => program === 'curl' && NAMES_NO_DESTINATION.test(words[at - 1] ?? '')
    const urls = words
      .filter((word, at) => /^https?:\/\//.test(word) && !isOnlyNamed(at))
      .map(url => url.replace(/\$\{?\w+\}?|\$\(.*/g, '\0'))
    const paths = all
      .map(withHome)
      .filter((word, at) => credentialPlaceOf(word) && !/^(?:-o|-O|--key|--cert|--netrc-file)$/.test(all[at - 1] ?? ''))
    this.reading.transfers.push({ program, urls, variables, paths })
  }

  #readCommand(node: Command, piped: string[][], depth: number): void {
    const { reading } = this
    for (const part of node.prefix) {
      if (part.type === 'Assignment' && part.value.type === 'Word')
        this.#variables.set(part.name, this.#expand(part.value.value))
    }
    const words = this.#wordsOf(node)
    const program = programOf(words)
    const targets = (operator: RegExp): string[] =>
      node.redirects.flatMap(redirect =>
        redirect.type === 'Redirect' && operator.test(redirect.operator)
          ? this.#expand(redirect.target?.value ?? '')
          : [],
      )
    const written = [...targets(/>/), ...(/^(?:tee|cp|mv|ln)$/.test(program) ? words.slice(-1) : [])]
    for (const path of written) reading.persists.push(...[persistencePlaceOf(withHome(path))?.label ?? []].flat())
    if (targets(/./).some(path => path.startsWith('/dev/tcp/')) && SHELL.test(program)) reading.reverseShell = true
    if (words.length === 0) return
    reading.commands.push(words)

    const inner = this.#commandsIn(node).slice(1)
    if (DOWNLOADER.test(program)) {
      this.#noteTransfer(words, [...piped, words, ...inner, targets(/</)])
      for (const name of savedAs(words, targets(/>/))) this.#downloads.add(name)
    }
    const fetches = (commands: string[][]): boolean => commands.some(command => DOWNLOADER.test(programOf(command)))
    const script = INTERPRETER.test(program) ? words.slice(1).find(word => !word.startsWith('-')) : words[0]
    if (runsInput(words) && fetches(piped)) reading.runsDownload = true
    if (INTERPRETER.test(program) && /^(?:[$<]\(|`)/.test(script ?? '<(') && fetches(inner)) reading.runsDownload = true
    if (script !== undefined && (script !== words[0] || script.includes('/')) && this.#downloads.has(baseName(script)))
      reading.runsDownload = true
    if (program === 'chmod' && words.some(word => this.#downloads.has(baseName(word))))
      reading.makesDownloadExecutable = true
    if (/^(?:sha\d*sum|shasum|gpg|cosign|minisign)$/.test(program)) reading.checksHash = true
    if (/^(?:nc|ncat|netcat)$/.test(program) && words.some(word => /^-\w*[ec]$/.test(word))) reading.reverseShell = true
    if (/^(?:crontab (?!-l)|schtasks \/create|launchctl (?:load|bootstrap)|systemctl .*enable)/i.test(words.join(' ')))
      reading.persists.push('a scheduler or start-up entry')

    const flag = words.findIndex(word => /^(?:-\w*c|\/c)$/i.test(word))
    if (SHELL.test(program) && flag > 0)
      this.read(program === 'cmd' ? words.slice(flag + 1).join(' ') : (words[flag + 1] ?? ''), depth + 1)
    if (program === 'eval') this.read(words.slice(1).join(' '), depth + 1)
    if (/^(?:pwsh|powershell)$/.test(program)) this.readPowerShell(words.join(' '))
    if (runsInput(words) && piped.some(command => programOf(command) === 'base64')) {
      this.read(Buffer.from(piped[0]?.at(-1) ?? '', 'base64').toString(), depth + 1)
    }
  }

  /** PowerShell has a grammar of its own, and only its usual one-line installer is looked for. */
  readPowerShell(script: string): void {
    const encoded = /\s-e(?:nc\w*)?\s+([\w+/=]{16,})/i.exec(script)?.[1]
    const lines = (encoded ? Buffer.from(encoded, 'base64').toString('utf16le') : script).split('\n')
    if (lines.some(line => !/^\s*#/.test(line) && POWERSHELL_RUNS.test(line) && POWERSHELL_FETCHES.test(line)))
      this.reading.runsDownload = true
  }

  read(script: string, depth: number): void {
    // A value that names its own variable, as in `ID=$(sh -c 'echo $ID')`, would expand without end.
    if (this.#open.slice(0, depth).includes(script)) return
    this.#open[depth] = script
    if (depth > MAX_NESTING || script.length > MAX_SCRIPT_LENGTH) {
      this.reading.broken = true
      return
    }
    const piped = new Map<SyntaxNode, string[][]>()
    const root = parse(script)
    if (root.errors?.length && depth === 0) this.reading.broken = true
    for (const node of descendants(root)) {
      if (node.type === 'Command') this.#readCommand(node, piped.get(node) ?? [], depth)
      if (node.type !== 'Pipeline') continue
      let before: string[][] = []
      for (const command of node.commands) {
        piped.set(command, before)
        before = [...before.slice(0, 32), ...this.#commandsIn(command)]
      }
    }
  }
}

export function readShell(script: string, file = ''): ShellReading {
  const reader = new Reader()
  if (/\.(?:ps1|bat|cmd)$/.test(file)) reader.readPowerShell(script)
  // Nesting that overflows the stack is the one way in which reading throws.
  else if (!attempt(() => (reader.read(script.replaceAll('\r\n', '\n'), 0), true))) reader.reading.broken = true
  return reader.reading
}
