/** Walks a POSIX shell script. Every branch is read, whether or not it could be reached. */
import { derivedFrom, BREAK, UNKNOWN } from '../marks.ts'
import { STEP } from '../trace.ts'
import {
  type Assignment,
  forEachChild,
  parse,
  type Redirection,
  type SimpleCommand,
  type SyntaxNode,
} from './grammar.ts'
import type { Shell } from './shell.ts'
import { TARGET } from './stage.ts'
import { Words } from './words.ts'

const SOCKET = /^\/dev\/(?:tcp|udp)\/([^/]+)\/([^/]+)$/
const PARSER_NESTING = 256
const PROGRAM_VARIABLE =
  /^(?:(PYTHON\d?|PY|PIP|PYTEST|NODE|NPM|YARN|PNPM|GO|CARGO|RUSTC|JAVAC?|MVN|GRADLE|RUBY|PERL|PHP|DOTNET|CMAKE|CLANG|GCC|LD|AR|GIT|DOCKER|KUBECTL|SUDO|RM|SED|AWK|BROWSER|BIN|BINARY|EXE)|(\w+)_(?:BIN|EXE|EXECUTABLE))$/
/** Parsing comes before any walk, and its time goes with the number of commands. */
const SEPARATOR_EFFORT = 50
const PRODUCTION_VARIABLE = /\$\{?(?:[A-Z]{1,20}_){0,3}PROD(?:UCTION)?(?![A-Z])/
const DECLARES = /^(?:export|local|declare|typeset|readonly)$/

function valueOf({ value, name, append }: Assignment, shell: Shell, words: Words): string {
  const text =
    value.type === 'Word' ? words.text(value) : value.elements.flatMap(word => words.fields(word)).join(BREAK)
  return append ? (shell.lookUp(name) ?? '') + (value.type === 'Word' ? '' : BREAK) + text : text
}

/** Reads `body` with its input and output redirected. */
function redirected(
  redirects: readonly Redirection[],
  shell: Shell,
  piped: string,
  body: (input: string) => string,
): string {
  if (redirects.length === 0) return body(piped)
  const words = new Words(shell, walk, '')
  const targets: { path: string; isOutput: boolean }[] = []
  let input = piped
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      const { parts, text } = redirect.body
      input = parts ? words.join(parts) : redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, '$1')
      continue
    }
    const target = words.text(redirect.target)
    const [, host, port] = SOCKET.exec(target) ?? []
    const { descriptor, operator } = redirect
    const isOutput = descriptor?.type !== 'FileDescriptor' || descriptor.value === 1
    if (operator === '<<<') input = target
    else if (operator.endsWith('&') && /^(?:\d+|-)$/.test(target)) continue
    else if (operator[0] !== '<') targets.push({ path: target, isOutput })
    else if (host === undefined) input = shell.file('read', target)
    // Only a shell that talks back makes a socket both its output and its input.
    if (
      host !== undefined &&
      (operator[0] === '<' ||
        redirects.some(
          other =>
            other.operator === '<&' || (other.descriptor?.type === 'FileDescriptor' && other.descriptor.value === 0),
        ))
    )
      input = shell.trace.send(`tcp://${host}:${port}`)
  }
  const output = body(input)
  for (const { path, isOutput } of targets) {
    const [, host, port] = SOCKET.exec(path) ?? []
    if (host !== undefined) shell.trace.send(`tcp://${host}:${port}`, { body: output })
    else shell.file('write', path, false, isOutput ? output : UNKNOWN)
  }
  return targets.some(({ path, isOutput }) => isOutput && !/^\/dev\/(?:std|tty)/.test(path)) ? '' : output
}

/** By custom, `$PYTHON` holds some Python and `$FOO_BIN` some foo, even where the environment does not say which. */
function programByVariable(word: string, shell: Shell): string[] | undefined {
  const name = /^"?\$\{?([A-Z][A-Z\d_]{0,40})\}?"?$/.exec(word)?.[1]
  if (name === undefined || shell.lookUp(name) !== undefined) return undefined
  const [, usual, other] = PROGRAM_VARIABLE.exec(name) ?? []
  const program = usual ?? other
  return program === undefined ? undefined : [program.toLowerCase()]
}

function simple(node: SimpleCommand, shell: Shell, piped: string): string {
  const words = new Words(shell, walk, piped)
  const argv = node.name ? (programByVariable(node.name.text, shell) ?? words.fields(node.name)) : []
  for (const arg of node.args) {
    if (arg.type === 'Word') for (const field of words.fields(arg)) argv.push(field)
    else if (DECLARES.test(argv[0] ?? '')) shell.assign(arg.name, valueOf(arg, shell, words))
    else argv.push(`${arg.name}=${valueOf(arg, shell, words)}`)
  }
  const assignments = node.prefix.filter(each => each.type === 'Assignment')
  // Assignments before a command hold for that command alone.
  const aim = node.args.find(arg => arg.type === 'Word' && PRODUCTION_VARIABLE.test(arg.text))
  const isScoped = argv.length > 0 && (assignments.length > 0 || aim) && !/^(?:read|cd)$/.test(argv[0] ?? '')
  const scope = isScoped ? shell.child() : shell
  if (isScoped && aim) scope.variables.set(TARGET, 'production')
  for (const assignment of assignments) scope.assign(assignment.name, valueOf(assignment, scope, words))
  // Writing nothing over a file loses as much as deleting it.
  if (node.redirects.length > 0 && /^(?:|:|true|echo(?: -n)? ?|cat \/dev\/null)$/.test(argv.slice(0, 3).join(' ')))
    for (const redirect of node.redirects)
      if (redirect.operator === '>') shell.file('delete', words.text(redirect.target))
  return redirected(node.redirects, shell, piped, input => {
    // `$(< file)` is the file's content.
    if (argv.length === 0) return node.redirects.length > 0 ? input : ''
    // A function may never have been defined at this point, so its name is judged as a program too.
    const output = scope.run(argv, input)
    return shell.functions.get(argv[0] as string)?.call(argv.slice(1), input, scope) ?? output
  })
}

function either(one: string, other: string, { trace }: Shell): string {
  const [first, second] = [trace.choicesOf(one), trace.choicesOf(other)]
  if (!first || !second) return derivedFrom(one, other)
  const values = [...new Set([...first, ...second])]
  trace.spend(values.join().length)
  return trace.mark({ kind: 'choice', values })
}

/** Reads a part that may not run. What it changes is unknown afterwards. */
function perhaps(node: SyntaxNode, shell: Shell, input: string): string {
  const branch = shell.child()
  const output = walk(node, branch, input)
  if (branch.cwd !== shell.cwd) shell.cwd = UNKNOWN
  for (const [name, value] of branch.variables) {
    const before = shell.lookUp(name) ?? value
    shell.variables.set(name, before === value ? value : either(before, value, shell))
  }
  return output
}

/** Functions that nothing has called yet, by the call that defines them. They are read when the script ends. */
const uncalled = new WeakMap<object, Set<() => void>>()

function define(name: string, body: SyntaxNode, home: Shell): void {
  let depth = 0
  const readAlone = (): void => void call(undefined, '', home.child())
  const call = (args: string[] | undefined, input: string, shell: Shell): string => {
    uncalled.get(home.trace)?.delete(readAlone)
    if (depth > 0) {
      if (input !== '') shell.trace.add({ kind: 'sign', sign: 'fork-bomb' })
      return UNKNOWN
    }
    const outer = shell.positional
    shell.positional = args && [name, ...args]
    depth++
    const output = walk(body, shell, input)
    depth--
    shell.positional = outer
    return output
  }
  home.functions.set(name, { call })
  uncalled.get(home.trace)?.add(readAlone)
}

function walk(node: SyntaxNode, shell: Shell, input: string): string {
  const { trace } = shell
  trace.spend(STEP / 5)
  switch (node.type) {
    case 'Command':
      return simple(node, shell, input)
    case 'Statement':
      return walk(node.command, node.background ? shell.child() : shell, input)
    case 'Pipeline':
      return node.commands.reduce(
        (data, each) => walk(each, node.commands.length > 1 ? shell.child() : shell, data),
        input,
      )
    case 'AndOr':
      return node.commands
        .map((each, at) => (node.operators[at - 1] === '||' ? perhaps : walk)(each, shell, input))
        .join('')
    case 'Subshell':
      return walk(node.body, shell.child(), input)
    case 'Redirected':
      return redirected(node.redirects, shell, input, data => walk(node.command, shell, data))
    case 'If':
      return (
        walk(node.clause, shell, input) +
        [node.then, ...node.elif, ...(node.else ? [node.else] : [])].map(each => perhaps(each, shell, input)).join('')
      )
    case 'CaseItem':
      for (const pattern of node.pattern) walk(pattern, shell, '')
      return perhaps(node.body, shell, input)
    case 'For':
    case 'Select': {
      const words = new Words(shell, walk, '')
      const values = node.wordlist?.flatMap(word => words.fields(word)) ?? shell.positional?.slice(1) ?? []
      return (values.length > 0 ? values : [UNKNOWN])
        .map(value => {
          shell.assign(node.name.value, value)
          return walk(node.body, shell, input)
        })
        .join('')
    }
    case 'Function':
      define(node.name.value, node.body, shell)
      return ''
    case 'Word':
      new Words(shell, walk, '').text(node)
      return ''
    default: {
      if (node.type === 'Script' && node.errors?.length) trace.doubt('syntax')
      let output = ''
      forEachChild(node, child => void (output += walk(child, shell, input)))
      return output
    }
  }
}

export function readBash(text: string, shell: Shell, input: string): string {
  const { trace } = shell
  // The parser may go over the text once for each open substitution, up to its own limit on nesting.
  const passes = Math.min(text.match(/[$<>]\(/g)?.length ?? 0, PARSER_NESTING)
  trace.spend(STEP + text.length * (1 + passes / 5))
  trace.spend(SEPARATOR_EFFORT * (text.match(/[;&|\n]+/g)?.length ?? 0))
  if (uncalled.has(trace)) return walk(parse(text), shell, input)
  const waiting = new Set<() => void>()
  uncalled.set(trace, waiting)
  const output = walk(parse(text), shell, input)
  for (const read of waiting) read()
  uncalled.delete(trace)
  return output
}
