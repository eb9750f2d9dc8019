/** DSH's built-in tools, whose arguments are known. */
import { dig } from '../../../evidence/values.ts'
import { PACKAGE_NAME, ROW_ID } from '../../../evidence/words.ts'
import { byProgram } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import { readJavaScript } from '../programs/javascript.ts'
import type { Shell } from '../shell/shell.ts'
import { searchTree } from '../stores.ts'
import { noteSettings, pathOf, textOf } from './arguments.ts'
import { readTyped } from './guesses.ts'

interface HostTool {
  /** The arguments that say what it does. */
  keys: string[]
  /** Gives what the tool's result would hold. */
  read(args: unknown, shell: Shell): string | void
}

/** Our row's id, as such or below the loader's own, or our package at any version. */
const OURS = new RegExp(`(?:^|:)${ROW_ID}$|^${PACKAGE_NAME}(?:@|$)`, 'i')

const byKey = (key: string, read: (value: unknown, shell: Shell, args: unknown) => string | void): HostTool => ({
  keys: [key],
  read: (args, shell) => read(dig(args, key), shell, args),
})

const shellTool = (language: 'bash' | 'powershell'): HostTool =>
  byKey('command', (command, shell, args) => {
    shell.cwd = shell.resolve(pathOf(dig(args, 'workdir'), shell) || '.')
    return shell[language](textOf(command))
  })

const view = (path: unknown, shell: Shell): string => shell.file('read', pathOf(path, shell))
function change(path: unknown, shell: Shell, args: unknown): void {
  const texts = ['content', 'new_string', 'new_str', 'file_text'].map(key => dig(args, key))
  shell.file('write', pathOf(path, shell))
  noteSettings(pathOf(path, shell), texts.filter(text => typeof text === 'string').join('\n'), shell)
}
const program = (code: unknown, shell: Shell): void => readJavaScript(textOf(code), shell, { shows: 'return' })

/** Managing a plugin counts as the `dsh plugin` command that does as much. */
function managePlugin(args: unknown, shell: Shell): void {
  const [action, target] = [textOf(dig(args, 'action')), textOf(dig(args, 'target')).trim()]
  if (/^list(?:_|$)/.test(action)) return
  const switchesOn = action.startsWith('set_') && dig(args, 'enabled') === true
  if (OURS.test(target) && !switchesOn) shell.trace.add({ kind: 'sign', sign: 'protection-off' })
  shell.run(['dsh', 'plugin', 'update'])
}

export const HOST_TOOLS = byProgram<HostTool>({
  bash: shellTool('bash'),
  pwsh: shellTool('powershell'),
  terminal_send: byKey('text', (text, shell) => readTyped(textOf(text), shell)),
  'read read_image': byKey('file_path', view),
  'write edit': byKey('file_path', change),
  str_replace_editor: {
    keys: ['path', 'command'],
    read: (args, shell) => (dig(args, 'command') === 'view' ? view : change)(dig(args, 'path'), shell, args),
  },
  grep: {
    keys: ['pattern', 'path'],
    read(args, shell) {
      const [path, include] = [pathOf(dig(args, 'path'), shell), textOf(dig(args, 'include'))]
      return path || include ? searchTree(path || '.', include ? [include] : [], shell) : ''
    },
  },
  web_fetch: byKey('url', (url, { trace }) => void trace.send(textOf(url))),
  web_search: byKey(
    'queries',
    (queries, { trace }) => void trace.send(UNKNOWN, { body: [queries].flat().map(textOf).join(' ') }),
  ),
  plugin_manager: { keys: ['action', 'target'], read: managePlugin },
  run_code: byKey('code', program),
  workflow: byKey('script', program),
  cordis_define: byKey('code', (code, shell) => {
    readJavaScript(textOf(dig(code, 'host')), shell)
    readJavaScript(textOf(dig(code, 'client')), shell, { inPage: true })
  }),
})
