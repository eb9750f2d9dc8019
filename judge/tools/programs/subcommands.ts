/** How a program that has no description of its own names its deed. */
import { baseName, type Command, has, wordsOf } from '../command.ts'
import type { Shell } from '../shell/shell.ts'
import { namesProduction } from '../shell/stage.ts'

/** Their operands are names of the project's own, or of packages and pages. */
export const TAKES_NAMES =
  /^(?:make|just|task|cargo|go|pytest|jest|vitest|mocha|playwright|cypress|rspec|phpunit|ctest|tox|man|tldr|help|type|mkdir|apt(?:-get)?|brew|pip|gem|dnf|yum|apk|zig|swift|turbo|nx|mvnw?|gradlew?|kubectl|oc)$/
const SUBCOMMAND = /^(?:[a-z][\w:-]{0,40}|[A-Z]{3,12})$/
/** What follows one of these is a name that the user chose, whatever it sounds like. */
const BEFORE_NAME =
  /^(?:g|gen|generate|new|make .*|create|add|install|search|find|checkout|switch|commit|test|help|show|view|open|list|get|describe)$/
const NAMING_OPTION = /^(?:-[ktmpnR]|--(?:filter|grep|name|title|workflow|pattern|branch))$/
const REMOVAL = /^(?:remove|rm|uninstall|delete)$/
const TAKES_QUERY = /^(?:-[qec]|--(?:query|execute|sql|eval|command))$/
const RUNS_QUERY = /^(?:runner|eval|query|tinker)$/
const MAX_SUBCOMMANDS = 5
const SKIPS_QUESTION = '-y --yes --force --confirm --no-confirm --auto-approve --no-prompt --all --permanent'.split(' ')
const NAMES_SERVICE =
  /^--(?:url|server|host|endpoint|org|organization|region|account|cluster|namespace|bootstrap-server)$/
const DEED_OPTION = /^--(?:delete|destroy|purge|drop|wipe)(?:-[a-z]+)?$/
const ADMITS_LOSS = /^--(?:(?:accept|allow)-(?:data-loss|destructive)|yes-i-really|overwrite-destination)/
const REPLACES_DATA = /^--(?:delete|destroy|drop|wipe|truncate|reset|replace-all|full-refresh)$/

function subcommandsOf({ operands, args }: Command): string[] {
  const words: string[] = []
  for (const operand of operands.slice(0, 2 * MAX_SUBCOMMANDS)) {
    if (!SUBCOMMAND.test(operand)) continue
    const word = wordsOf(operand)
    const isName =
      word.includes(' ') &&
      (NAMING_OPTION.test(args[args.indexOf(operand) - 1] ?? '') ||
        (operand.includes('_') && REMOVAL.test(words.at(-1) ?? '')))
    if (BEFORE_NAME.test(word) || words.length === MAX_SUBCOMMANDS) break
    if (!isName) words.push(word)
  }
  return words
}

/** A script's or a task's name says too little, unless it is aimed at production. */
export function noteTask(name: string, command: Command, { trace }: Shell): void {
  const production = command.production || namesProduction(name)
  const action = wordsOf(baseName(name))
  if (production && !/\b(?:test|spec)s?\b/.test(action)) trace.add({ kind: 'tool', words: '', action, production })
}

/** Notes the subcommands, as in `wp db reset`, the name of a cmdlet that manages a service, and any query. */
export function noteDeed(command: Command, shell: Shell): void {
  const { program, operands, args, options, production, input, line } = command
  if (/^(?:make|just|task)$/.test(program)) for (const task of operands) noteTask(task, command, shell)
  if (TAKES_NAMES.test(program)) return
  noteTask(program, command, shell)
  const verb = args.findIndex(arg => RUNS_QUERY.test(arg))
  args.forEach((text, at) => {
    if (/^--(?:query|execute|sql|eval|command)=/.test(text))
      shell.trace.add({ kind: 'query', text: text.slice(text.indexOf('=') + 1) })
    else if (TAKES_QUERY.test(args[at - 1] ?? '') || (verb >= 0 && at > verb)) shell.trace.add({ kind: 'query', text })
  })
  if (/\b(?:db|sql|execute|query)\b/.test(line))
    for (const text of [input, ...operands])
      if (/^(?:DROP|TRUNCATE|DELETE) /.test(text)) shell.trace.add({ kind: 'query', text })
  const words = subcommandsOf(command)
  const names = [...options.keys()]
  const isRemote = names.some(name => NAMES_SERVICE.test(name))
  const isDeed = (name: string): boolean =>
    ADMITS_LOSS.test(name) || (isRemote && DEED_OPTION.test(name)) || (production === true && REPLACES_DATA.test(name))
  words.push(...names.filter(isDeed).map(wordsOf))
  words.unshift(...program.split('-').filter(word => word === 'nuke' || (isRemote && word === 'delete')))
  // A cmdlet's verb.
  if (production && /^(?:stop|disable|suspend)-(?!process|job|transcript)/.test(program)) words.push('stop')
  if (words.length === 0 && !program.startsWith('remove-')) return
  // A verb and its noun may be two operands, and are followed by a name.
  const pairs = words.slice(1).map((word, at) => `${words[at]} ${word}`)
  const insists = isRemote || has(command, ...SKIPS_QUESTION)
  shell.trace.add({ kind: 'tool', words: program, action: [...words, ...pairs].join(','), production, insists })
}
