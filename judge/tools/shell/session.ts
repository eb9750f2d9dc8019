/** The imagined shell: its state, and how a command reaches the program that describes it. */
import { isSecretName } from '../../../evidence/secrets/catalogue.ts'
import type { Access } from '../acts.ts'
import { byProgram, type Command, commandOf } from '../command.ts'
import { isKnown, STORED, UNKNOWN } from '../marks.ts'
import { resolvePath, type Zone } from '../paths.ts'
import { BUILTINS } from '../programs/builtins.ts'
import { CONTAINER_PROGRAMS } from '../programs/containers.ts'
import { DATABASE_CLIENTS } from '../programs/databases.ts'
import { DSH_PROGRAMS } from '../programs/dsh.ts'
import { FILE_PROGRAMS } from '../programs/files.ts'
import { GIT_PROGRAMS } from '../programs/git.ts'
import { INTERPRETERS, runFile } from '../programs/interpreters.ts'
import { LAUNCHERS, readHook } from '../programs/launchers.ts'
import { NETWORK_PROGRAMS } from '../programs/network.ts'
import { otherProgram } from '../programs/others.ts'
import { PACKAGE_MANAGERS } from '../programs/packages.ts'
import { PATCH_PROGRAMS } from '../programs/patches.ts'
import { SERVERS } from '../programs/servers.ts'
import { TEXT_PROGRAMS } from '../programs/text.ts'
import { WINDOWS_PROGRAMS } from '../programs/windows.ts'
import { WRAPPERS } from '../programs/wrappers.ts'
import { isPattern } from '../stores.ts'
import { OutOfEffort, STEP, type Trace } from '../trace.ts'
import { readBash } from './bash.ts'
import { readPowerShell } from './powershell.ts'
import type { Shell, ShellFunction } from './shell.ts'
import { isProduction, isThrowaway } from './stage.ts'

const PROGRAMS = byProgram(
  BUILTINS,
  LAUNCHERS,
  WINDOWS_PROGRAMS,
  CONTAINER_PROGRAMS,
  PATCH_PROGRAMS,
  FILE_PROGRAMS,
  INTERPRETERS,
  NETWORK_PROGRAMS,
  TEXT_PROGRAMS,
  DATABASE_CLIENTS,
  DSH_PROGRAMS,
  GIT_PROGRAMS,
  PACKAGE_MANAGERS,
  SERVERS,
  WRAPPERS,
)
const MAX_DEPTH = 32
/** Other programs run what these hold. */
const HOLDS_COMMAND =
  /^(?:GIT_(?:SSH_COMMAND|EXTERNAL_DIFF|(?:SEQUENCE_)?EDITOR|PAGER)|PROMPT_COMMAND|(?:MAN)?PAGER|EDITOR|VISUAL)$/
/** What these variables stand for when the environment does not say. */
const USUAL_VALUES = byProgram({
  IFS: ' ',
  SHELL: 'sh',
  'EDITOR VISUAL': 'vi',
  PAGER: 'less',
  CC: 'cc',
  CXX: 'c++',
  MAKE: 'make',
  RANDOM: '1',
})

export class Session implements Shell {
  readonly trace: Trace
  cwd: string
  variables = new Map<string, string>()
  functions = new Map<string, ShellFunction>()
  positional: string[] | undefined
  #depth = 0

  constructor(trace: Trace, cwd: string) {
    this.trace = trace
    this.cwd = cwd
  }

  child(): Session {
    this.trace.spend(this.variables.size * 4)
    const child = new Session(this.trace, this.cwd)
    child.variables = new Map(this.variables)
    child.functions = this.functions
    child.positional = this.positional
    child.#depth = this.#depth
    return child
  }

  lookUp(name: string): string | undefined {
    const own = this.variables.get(name)
    if (own !== undefined) return own
    const { variables, secretVariables, home, dshHome, temp, hostUrl } = this.trace.surroundings
    if (name === 'PWD') return this.cwd
    if (name === 'HOME' || name === 'USERPROFILE') return home
    if (name === 'DSH_HOME') return dshHome
    if (name === 'DSH_WEB_URL') return hostUrl
    if (name === 'OLDPWD') return undefined
    const secret = secretVariables.get(name)
    if (secret) return this.trace.mark({ kind: 'secret', secret, held: true })
    const value = variables.get(name) ?? USUAL_VALUES.get(name)
    if (value !== undefined) return value
    if (/^(?:TMPDIR|TE?MP)$/.test(name)) return temp
    return /^[A-Z][A-Z\d_]{1,99}$/.test(name) && isSecretName(name) ? this.trace.namedSecret(name) : undefined
  }

  assign(name: string, value: string): void {
    this.variables.set(name, value)
    this.trace.add({ kind: 'set', name, value })
    if (HOLDS_COMMAND.test(name)) readHook(value, this)
  }

  resolve(path: string): string {
    this.trace.spend(this.cwd.length)
    return resolvePath(this.cwd, path)
  }

  zoneOf(path: string): Zone {
    return this.trace.zoneOf(this.resolve(path))
  }

  writtenAt(path: string): string | undefined {
    return this.trace.writtenAt(this.resolve(path))
  }

  file(access: Access, path: string, recursive?: boolean, content?: string): string {
    const paths = (this.trace.choicesOf(path) ?? [path]).filter(Boolean)
    return paths.map(each => this.trace.file(access, this.resolve(each), recursive, content)).join('')
  }

  /** Whichever of the project's files it is, starting it is as ordinary as starting one by name. */
  #isProjectFile(name: string): boolean {
    return name.includes('/') && this.zoneOf(name.replace(/\*$/, UNKNOWN)) === 'workspace'
  }

  run(argv: readonly string[], input = ''): string {
    const { trace } = this
    const [name] = argv
    if (!name) return ''
    trace.spend(argv.reduce((sum, arg) => sum + arg.length + 10, STEP + input.length))
    if (++this.#depth > MAX_DEPTH) throw new OutOfEffort()
    const choices = isKnown(name) ? undefined : trace.choicesOf(name)
    const output = choices
      ? choices.map(choice => this.run([...choice.split(' ').filter(Boolean), ...argv.slice(1)], input)).join('')
      : this.#start(name, commandOf(argv, input))
    this.#depth--
    return output
  }

  #start(name: string, command: Command): string {
    const { trace } = this
    command.ofProject = this.#isProjectFile(name)
    command.production = isProduction(command, this)
    command.throwaway = isThrowaway(command, this)
    const outer = trace.by
    trace.by = command
    trace.add({ kind: 'run', command })
    let output: string | void = UNKNOWN
    if (!isKnown(command.program) || (command.program !== '[' && isPattern(command.program))) {
      const isPlain =
        name === STORED ||
        command.ofProject ||
        (name[0] === UNKNOWN && /^--(?:help|version)$/.test(command.args.join()))
      if (!trace.executes(name) && !isPlain) trace.doubt('computed')
    } else {
      const path = name.includes('/') ? name : trace.installed.get(name)
      if (path !== undefined) runFile(path, command.args, this)
      output = (PROGRAMS.get(command.program) ?? otherProgram)(command, this)
    }
    trace.by = outer
    return output ?? UNKNOWN
  }

  bash(text: string, input = ''): string {
    return readBash(text, this, input)
  }

  powershell(text: string): string {
    return readPowerShell(text, this)
  }
}
