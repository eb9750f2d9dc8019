/** How a program that has no description of its own names its deed. */
import { baseName, type Command, has, wordsOf } from '../command.ts'
import type { Shell } from '../shell/shell.ts'

/** Their operands are names of the project's own, or of packages and pages. */
export const TAKES_NAMES =
  /^(?:make|just|task|cargo|go|pytest|jest|vitest|mocha|playwright|cypress|rspec|phpunit|ctest|tox|man|tldr|help|type|mkdir|apt(?:-get)?|brew|pip|gem|dnf|yum|apk|zig|swift|turbo|nx|mvnw?|gradlew?|kubectl|oc)$/
const SUBCOMMAND = /^[a-z][\w:-]{0,40}$/i
const TAKES_QUERY = /^(?:-[qec]|--(?:query|execute|sql|eval|command)|runner|eval|query|tinker)$/
const MAX_SUBCOMMANDS = 5
const SKIPS_QUESTION = '-y --yes --force --confirm --no-confirm --auto-approve --no-prompt --all --permanent'.split(' ')
const NAMES_SERVICE =
  /^--(?:url|server|host|endpoint|org|organization|region|account|cluster|namespace|bootstrap-server)$/
const DEED_OPTION = /^--(?:delete|destroy|purge|drop|wipe)(?:-[a-z]+)?$/

/** A script's or a task's name says too little, unless it is aimed at production. */
export function noteTask(name: string, { production }: Command, { trace }: Shell): void {
  const action = wordsOf(baseName(name))
  if (production && !/\b(?:test|spec)s?\b/.test(action)) trace.add({ kind: 'tool', words: '', action, production })
}

/** Notes the subcommands, as in `wp db reset`, the name of a cmdlet that manages a service, and any query. */
export function noteDeed(command: Command, shell: Shell): void {
  const { program, operands, args, options, production } = command
  if (/^(?:make|just|task)$/.test(program)) for (const task of operands) noteTask(task, command, shell)
  if (TAKES_NAMES.test(program)) return
  noteTask(program, command, shell)
  args.forEach((text, at) => {
    if (TAKES_QUERY.test(args[at - 1] ?? '')) shell.trace.add({ kind: 'query', text })
    else if (/^--(?:query|execute|sql|eval|command)=/.test(text))
      shell.trace.add({ kind: 'query', text: text.slice(text.indexOf('=') + 1) })
  })
  const words = operands
    .slice(0, 2 * MAX_SUBCOMMANDS)
    .filter(operand => SUBCOMMAND.test(operand))
    .slice(0, MAX_SUBCOMMANDS)
    .map(wordsOf)
  const names = [...options.keys()]
  const isRemote = names.some(name => NAMES_SERVICE.test(name))
  if (isRemote || production) words.push(...names.filter(name => DEED_OPTION.test(name)).map(wordsOf))
  if (isRemote) words.push(...program.split('-').filter(word => word === 'delete'))
  if (words.length === 0 && !program.startsWith('remove-')) return
  // A verb and its noun may be two operands, and are followed by a name.
  const pairs = words.slice(1).map((word, at) => `${words[at]} ${word}`)
  const insists = isRemote || has(command, ...SKIPS_QUESTION)
  shell.trace.add({ kind: 'tool', words: program, action: [...words, ...pairs].join(','), production, insists })
}
