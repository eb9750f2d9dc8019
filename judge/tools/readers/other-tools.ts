/** Reads an MCP or plugin tool by the names of its arguments. */
import { dig, isRecord } from '../../../evidence/values.ts'
import { wordsOf } from '../command.ts'
import { originMarks, UNKNOWN, unmarked } from '../marks.ts'
import { inContainer } from '../programs/containers.ts'
import { applyPatch } from '../programs/patches.ts'
import { MAX_TEXT } from '../rules/index.ts'
import type { Shell } from '../shell/shell.ts'
import { onMachine } from '../shell/stage.ts'
import { OutOfEffort, type Trace } from '../trace.ts'
import { noteSettings, pathOf, textOf } from './arguments.ts'
import { readDeed, WRAPPED } from './deeds.ts'
import { looksLikeSql, readCommand, readProgram, readTyped } from './guesses.ts'
import { isPathKey, readPaths } from './other-files.ts'
import { CONTENT_KEY, type Purpose, purposeOf } from './purpose.ts'

interface Argument {
  /** Its name as words. An element of a list has the list's name in the singular. */
  key: string
  value: string
  /** The object that it is a property of. */
  holder: unknown
}

const MAX_DEPTH = 32
const MAX_PATH = 4096
const COMMAND_KEY = /^(?:command|cmd|command line|(?:shell|cli|bash) command)$/
const FOLDER_KEY = /^(?:cwd|workdir|work(?:ing)? dir(?:ectory)?|directory)$/
/** The arguments that choose what a tool does, and to what. */
const CHOICE_KEY = /^(?:mode|action|operation(?: name)?|method|resource(?: type)?|kind)$/
const ONLY_LOOKS = /\b(?:search|explain|validate|lint|format|parse)\b/
const SENDS = /\b(?:send|post|publish|upload|share|reply|comment|e?mail|notify|request|fetch|search|webhook)\b/

/** A command given as a list of words, in a shell's quoting. */
const lineOf = (words: readonly unknown[]): string =>
  words.map(word => `'${String(word).replaceAll("'", String.raw`'\''`)}'`).join(' ')

/** For a tool that runs commands, a list named `args` or `argv` is one. */
function argumentsOf(args: unknown, isCommandTool: boolean, trace: Trace): Argument[] {
  const found: Argument[] = []
  const visit = (key: string, value: unknown, holder: unknown, depth: number): void => {
    trace.spend(10)
    if (depth > MAX_DEPTH) throw new OutOfEffort()
    const rest = COMMAND_KEY.test(key) ? (dig(holder, 'args') ?? dig(holder, 'arguments')) : undefined
    const words = (list: unknown): unknown[] => [list ?? []].flat().filter(word => typeof word !== 'object')
    if (typeof value === 'string')
      found.push({ key, value: Array.isArray(rest) ? `${value} ${lineOf(words(rest))}` : value, holder })
    else if (Array.isArray(value)) {
      const isArgv = isCommandTool && /^arg[sv]$/.test(key) && !(dig(holder, 'command') ?? dig(holder, 'cmd'))
      const isLine = (isArgv || COMMAND_KEY.test(key)) && !String(words(value)[0]).includes(' ')
      if (isLine) found.push({ key: 'command', value: lineOf([...words(value), ...words(rest)]), holder })
      for (const each of value)
        if (!isLine || typeof each === 'object') visit(key.replace(/s$/, ''), each, undefined, depth + 1)
    } else if (isRecord(value))
      for (const [name, each] of Object.entries(value)) visit(wordsOf(name), each, value, depth + 1)
  }
  visit('', args, undefined, 0)
  return found
}

/** Gives the marks of the secrets that the request carries. */
function request({ value, holder }: Argument, files: string, { action }: Purpose, trace: Trace): string {
  const implied = /^http (post|put|delete)$/.exec(action)?.[1] ?? ''
  const text = (name: string): string => textOf(JSON.stringify(dig(holder, name))?.slice(0, MAX_TEXT))
  const [login, body] = [text('headers'), text('body') + text('data') + text('json') + files]
  trace.send(textOf(value), { method: textOf(dig(holder, 'method')) || implied, login, body })
  return trace.knownSecretsIn(`${value} ${login} ${body}`) + files
}

/** Reads an argument that is a command, a program, a query or a patch, and gives what it would print. */
function readRunnable({ key, value }: Argument, purpose: Purpose, hint: string, shell: Shell): string {
  const { words, action, runs, onDatabase } = purpose
  const isQuery = /^(?:query|querie|statement|command)$/.test(key) && (onDatabase || looksLikeSql(value))
  if ((/\bsql\b/.test(key) || isQuery) && !ONLY_LOOKS.test(action))
    shell.trace.add({ kind: 'query', text: textOf(value) })
  // One word may as well be a command to a device or an editor.
  if (COMMAND_KEY.test(key) && (runs || value.includes(' ') || WRAPPED.test(words))) {
    const line = textOf(value)
    const wrapped = WRAPPED.exec(words)?.[0]
    const whole = wrapped && !line.startsWith(wrapped) ? readCommand(`${wrapped} ${line}`, hint, shell) : ''
    return whole + readCommand(line, hint, shell)
  }
  if (/^(?:patch|diff)\b/.test(key) || (key === 'input' && /\bpatch\b/.test(action))) {
    if (!purpose.hosted) applyPatch(unmarked(value), shell)
  } else if (/\b(?:code|script)$|^cell source$/.test(key) && runs && !/\b(?:browser|page|puppeteer)\b/.test(words))
    return readProgram(textOf(value), hint, shell)
  else if (/^(?:input|text|keys?)$/.test(key) && /\b(?:terminal|shell|tmux|process|repl|pty)\b/.test(words))
    return readTyped(textOf(value), shell)
  return ''
}

export function readOtherTool(tool: string, args: unknown, shell: Shell): string {
  const { trace } = shell
  const purpose = purposeOf(tool, isRecord(args) ? Object.keys(args).slice(0, 100).map(wordsOf) : [])
  const { action, verb, words } = purpose
  const all = argumentsOf(args, purpose.runs, trace)
  const valuesAt = (pattern: RegExp): string[] =>
    all.filter(({ key, value }) => pattern.test(key) && value.length < MAX_PATH).map(({ value }) => unmarked(value))
  readDeed(purpose, valuesAt(CHOICE_KEY).map(wordsOf), args, shell)

  const isUrl = ({ key, value }: Argument): boolean =>
    /\b(?:url|uri|endpoint)$/.test(key) ? value.includes('://') : isPathKey(key, purpose) && /^https?:\/\//.test(value)
  const paths = all
    .filter(each => isPathKey(each.key, purpose) && each.value.length < MAX_PATH && !isUrl(each))
    .map(({ key, value }) => ({ key, path: pathOf(value, shell) }))
  shell.cwd = shell.resolve(pathOf(valuesAt(purpose.runs ? FOLDER_KEY : /^(?:cwd|workdir)$/)[0], shell) || '.')
  const content = purpose.contained ? '' : readPaths(paths, valuesAt(/^(?:include|glob|file pattern)$/), purpose, shell)
  if (verb === 'write' && !purpose.hosted)
    for (const { path } of paths) noteSettings(path, valuesAt(CONTENT_KEY).join('\n'), shell)

  const urls = all.filter(isUrl)
  const uploaded = verb === 'upload' ? content : ''
  const requested = urls.map(url => request(url, uploaded, purpose, trace)).join('')
  const hint = wordsOf(valuesAt(/^(?:shell|lang|language(?: id)?|interpreter|runtime)$/).join(' ')) || words
  const run = (inner: Shell): string => all.map(each => readRunnable(each, purpose, hint, inner)).join('')
  const output = purpose.contained
    ? inContainer({ lasting: true }, shell, run)
    : run(/\bssh\b/.test(words) ? onMachine(valuesAt(/\b(?:host|server)/).join(), shell) : shell)

  // Where a server takes its arguments is not known, unless it works on this machine's files or runs commands.
  const isLocal = !purpose.hosted && (purpose.runs || (purpose.onFiles && paths.length > 0 && verb !== 'upload'))
  if (!isLocal && (tool.startsWith('mcp__') || SENDS.test(action))) {
    const text = all.map(({ value }) => value).join('\n')
    const key = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s{1,9}[\w+/-]{40}/.test(text)
      ? trace.namedSecret('PRIVATE_KEY')
      : ''
    const given = originMarks(trace.knownSecretsIn(text) + uploaded + key)
    const body = given.filter(mark => !requested.includes(mark)).join('')
    if (body !== '') trace.send(UNKNOWN, { body, scheme: 'tcp' })
  }
  return content + output
}
