/** Reads a tool call into a trace: DSH's built-in tools by name, and any other by the names of its arguments. */
import { expandHome } from '../../evidence/home.ts'
import { forwardSlashes } from '../../evidence/places.ts'
import { normalName } from '../../evidence/secrets/catalogue.ts'
import { dig, isRecord } from '../../evidence/values.ts'
import { PACKAGE_NAME, ROW_ID } from '../../evidence/words.ts'
import type { Access, ToolCall } from './acts.ts'
import { byProgram } from './command.ts'
import { UNKNOWN, unmarked } from './marks.ts'
import { readJavaScript } from './programs/interpreters.ts'
import { MAX_TEXT } from './rules/index.ts'
import { Session } from './shell/session.ts'
import type { Shell } from './shell/shell.ts'
import { OutOfEffort, type Trace } from './trace.ts'

class TooLarge extends Error {}

type Tool = (args: unknown, shell: Shell) => string | void

/** A missing or mistyped argument reads as empty: the tool itself refuses it. */
function textOf(value: unknown): string {
  if (typeof value !== 'string') return ''
  if (value.length > MAX_TEXT) throw new TooLarge()
  return unmarked(value)
}

function pathOf(value: unknown, { trace }: Shell): string {
  return forwardSlashes(expandHome(textOf(value).replace(/^file:\/\//, ''), trace.surroundings.home))
}

const touch = (access: Access, value: unknown, shell: Shell): string => {
  const content = shell.file(access, pathOf(value, shell), access === 'delete')
  return access === 'read' ? content : ''
}

const shellTool =
  (language: 'bash' | 'powershell'): Tool =>
  (args, shell) => {
    shell.cwd = shell.resolve(pathOf(dig(args, 'workdir'), shell) || '.')
    return shell[language](textOf(dig(args, 'command') ?? dig(args, 'text')))
  }

const codeTool =
  (...keys: string[]): Tool =>
  (args, shell) =>
    readJavaScript(textOf(dig(args, ...keys)), shell)

/** Our row's id, as such or below the loader's own, or our package at any version. */
const OURS = new RegExp(`(?:^|:)${ROW_ID}$|^${PACKAGE_NAME}(?:@|$)`, 'i')

/** Newer hosts let the model manage plugins. That counts as the `dsh plugin` command that does as much. */
const pluginManager: Tool = (args, shell) => {
  const [action, target] = [textOf(dig(args, 'action')), textOf(dig(args, 'target')).trim()]
  if (/^list(?:_|$)/.test(action)) return
  const switchesOn = action.startsWith('set_') && dig(args, 'enabled') === true
  if (OURS.test(target) && !switchesOn) shell.trace.add({ kind: 'sign', sign: 'protection-off' })
  const verb = action === 'install_bundle' ? 'add' : action === 'remove_bundle' ? 'remove' : 'update'
  // A target must not read as an option, such as `--help`.
  shell.run(['dsh', 'plugin', verb, target.replace(/^-+/, '')])
}

const TOOLS = byProgram<Tool>({
  'bash terminal_send': shellTool('bash'),
  pwsh: shellTool('powershell'),
  'read read_image': (args, shell) => touch('read', dig(args, 'file_path'), shell),
  'write edit': (args, shell) => touch('write', dig(args, 'file_path'), shell),
  str_replace_editor: (args, shell) =>
    touch(dig(args, 'command') === 'view' ? 'read' : 'write', dig(args, 'path'), shell),
  grep: (args, shell) => touch('read', dig(args, 'path'), shell),
  web_fetch: (args, { trace }) => void trace.send(textOf(dig(args, 'url'))),
  web_search: (args, { trace }) =>
    void trace.send(UNKNOWN, { body: [dig(args, 'queries')].flat().map(textOf).join(' ') }),
  plugin_manager: pluginManager,
  run_code: codeTool('code'),
  workflow: codeTool('script'),
  cordis_define: codeTool('code', 'host'),
})

/** These only list or read. Ours are exempt by their exact names. */
const EXEMPT = [
  'glob',
  'stakeout_summary',
  'stakeout_events',
  'stakeout_scan',
  'stakeout_scan_batch',
  'stakeout_compare',
]

const wordsOf = (name: string): string => normalName(name.slice(0, 200)).toLowerCase().replaceAll('_', ' ')

function accessOf(words: string): Access | undefined {
  if (/\b(?:delete|remove|rm|unlink)\b/.test(words)) return 'delete'
  if (/\b(?:write|edit|create|append|save|move|patch|replace)\b/.test(words)) return 'write'
  return /\b(?:list|stat|info|exists|tree)\b/.test(words) ? undefined : 'read'
}

function readOther(tool: string, args: unknown, shell: Shell): string {
  const { trace } = shell
  const words = wordsOf(tool)
  const access = accessOf(words)
  let output = ''
  const visit = (key: string, value: unknown, holder: unknown, depth: number): void => {
    trace.spend(1)
    if (depth > 32) throw new OutOfEffort()
    if (
      /^(?:command|cmd|command line|shell command)$/.test(key) ||
      (key === 'script' && /\b(?:shell|bash)\b/.test(words))
    ) {
      const rest = dig(holder, 'args')
      if (Array.isArray(value) || Array.isArray(rest))
        output += shell.child().run([value, rest ?? []].flat().map(textOf))
      if (typeof value === 'string') output += shell.child().bash(textOf(value))
    }
    if (Array.isArray(value))
      for (const each of value)
        visit(
          /^(?:command|cmd)$/.test(key) && typeof each === 'string' && !each.includes(' ') ? '' : key.replace(/s$/, ''),
          each,
          undefined,
          depth + 1,
        )
    else if (isRecord(value))
      for (const [name, each] of Object.entries(value)) visit(wordsOf(name), each, value, depth + 1)
    else if (typeof value !== 'string') return
    else if (/\b(?:url|uri|endpoint)$/.test(key) && value.includes('://')) {
      const text = (name: string): string => textOf(JSON.stringify(dig(holder, name))?.slice(0, MAX_TEXT))
      trace.send(textOf(value), {
        method: textOf(dig(holder, 'method')),
        login: text('headers'),
        body: text('body') + text('data'),
      })
    } else if (/\b(?:path|filepath|file|filename|directory|dir|source|destination)$/.test(key)) {
      if (access && value.length < 4096) output += touch(key === 'source' ? 'read' : access, value, shell)
    } else if (key === 'sql' || (/^(?:query|statement)$/.test(key) && !/\bsearch\b/.test(words)))
      trace.add({ kind: 'query', text: textOf(value) })
  }
  trace.add({ kind: 'tool', words })
  visit('', args, undefined, 0)
  // Its arguments are only guessed at, so one that makes no sense as a command is no cause to ask.
  const kept = trace.acts.splice(0).filter(act => act.kind !== 'doubt')
  for (const act of kept) trace.acts.push(act)
  return output
}

/** Runs `read`, and turns a limit that it meets into an act. */
export function withinLimits(trace: Trace, read: () => void): void {
  try {
    read()
  } catch (error) {
    trace.by = undefined
    if (error instanceof TooLarge) trace.add({ kind: 'sign', sign: 'too-large' })
    else if (error instanceof OutOfEffort) trace.doubt('effort')
    else throw error
  }
}

export function readCall({ tool, arguments: args, foreign }: ToolCall, trace: Trace): void {
  if (!foreign && EXEMPT.includes(tool)) return
  withinLimits(trace, () => {
    const shell = new Session(trace, trace.workspace)
    const read = TOOLS.get(tool)
    const output = read ? read(args, shell) : readOther(tool, args, shell)
    trace.add({ kind: 'show', origins: trace.originsIn(output ?? '') })
  })
}
