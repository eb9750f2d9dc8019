/** Reads what a command line will run, seeing through a shell's `-c` and DSH's sandbox runner. */
import { win32 } from 'node:path'

export type Variables = Record<string, string | undefined>

export interface CommandLine {
  file: string
  args: string[]
  /** What a shell is to run, and the same with its variables filled in. */
  script?: string
  expanded?: string
  /** The one program that will run, or else the shell. */
  program: string
  /** The arguments as the programs will get them. */
  words: string[]
}

const SHELL = /^(?:(?:ba|da|z|k|fi|a)?sh|cmd|pwsh|powershell)$/i
const SCRIPT_FLAG = /^(?:-[a-z]*c|\/c|-command)$/i
/** DSH starts a command as its sandbox runner's arguments after `--`. */
const SANDBOX_RUNNER = /^(?:landlock-run|bwrap|sandbox-exec)$/
const SHELL_WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"';|&()<>])+/g

/** Windows' rules know both slashes. */
export const programName = (path: string): string => win32.basename(path).replace(/\.(?:exe|cmd|bat)$/i, '')

/** The name under which `env` holds a variable, for Windows, where a name's letter case does not count. */
export const nameInAnyCase = (env: Variables, name: string): string =>
  Object.keys(env).find(key => key.toUpperCase() === name.toUpperCase()) ?? name

function expand(shell: string, script: string, env: Variables): string {
  const inAnyCase = (text: string, name?: string): string => (name && env[nameInAnyCase(env, name)]) ?? text
  // Node puts quotes round the whole line, and the launchers of `.cmd` files put `^` before each special character.
  if (/^cmd$/i.test(shell))
    return script
      .replace(/^"(.*)"$/s, '$1')
      .replace(/%(\w+)%/g, inAnyCase)
      .replace(/\^+(.)/gs, '$1')
  if (/^p/i.test(shell)) return script.replace(/'[^']*'|\$\{?env:(\w+)\}?/gi, inAnyCase)
  return script.replace(/'[^']*'|\$\{?(\w+)\}?/g, (text, name?: string) => (name && env[name]) ?? text)
}

const wordsOf = (script: string): string[] => (script.match(SHELL_WORD) ?? []).map(word => word.replace(/["']/g, ''))

export function readCommandLine(argv: string[], env: Variables): CommandLine {
  const [file = '', ...args] =
    SANDBOX_RUNNER.test(programName(argv[0] ?? '')) && argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : argv
  const started = programName(file)
  const flagAt = SHELL.test(started) ? args.findIndex(arg => SCRIPT_FLAG.test(arg)) : -1
  const script = flagAt < 0 ? undefined : args[flagAt + 1]
  if (script === undefined) return { file, args, program: started, words: args }
  const expanded = expand(started, script, env)
  const words = [...wordsOf(expanded), ...args.slice(flagAt + 2)]
  const unquoted = (/^cmd$/i.test(started) ? expanded : script).replace(/'[^']*'|"[^"$`]*"|\s-[\w-]+=/g, '')
  const isOneCommand = !/[;|&`\n<>(=]/.test(unquoted)
  return { file, args, script, expanded, words, program: isOneCommand ? programName(words[0] ?? file) : started }
}
