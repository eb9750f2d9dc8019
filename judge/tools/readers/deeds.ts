/** What an MCP or plugin tool says of itself, by its name and its switches. */
import { isSecretName } from '../../../evidence/secrets/catalogue.ts'
import { dig, isRecord } from '../../../evidence/values.ts'
import { wordsOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Shell } from '../shell/shell.ts'
import { namesProduction } from '../shell/stage.ts'
import type { Purpose } from './purpose.ts'

const MAX_CHOICES = 4
/** The arguments that say what a tool works on. */
const TARGET_KEY =
  /\b(?:name|id|identifier|env|environment|stage|target|namespace|cluster|project|database|bucket|app|branch|ref|key|pattern)$/
/** Servers that wrap one program take its arguments without its name. */
export const WRAPPED = /\b(?:kubectl|helm|aws|gcloud|az|terraform|docker|git|gh)\b/

/** `choices` are the values that choose what it does. `git_push {force: true}` is `git push --force`. */
export function readDeed(purpose: Purpose, choices: string[], args: unknown, shell: Shell): void {
  const { words, action, onDatabase, onFiles, hosted } = purpose
  const entries = Object.entries(isRecord(args) ? args : {})
  const switches = entries
    .filter(([, value]) => value === true)
    .map(([name]) => `--${wordsOf(name).replaceAll(' ', '-')}`)
  if (switches.includes('--dry-run')) return
  const phrases = choices
    .slice(0, MAX_CHOICES)
    .flatMap(choice => [choice, `${action} ${choice}`, `${choice} ${action.split(' ').at(-1)}`])
  const targets = entries.flatMap(([name, value]) =>
    typeof value === 'string' && TARGET_KEY.test(wordsOf(name)) ? value : [],
  )
  const isMainBranch = /\bbranch\b/.test(action) && targets.some(name => /^(?:main|master)$/.test(name))
  const isWide =
    targets.includes('*') || switches.some(name => /^--(?:recursive|permanent(?:ly)?|all|skip-trash)$/.test(name))
  const insists = isWide && (hosted || onDatabase)
  const production = isMainBranch || (!onFiles && targets.some(namesProduction))
  shell.trace.add({ kind: 'tool', words, action: [action, ...phrases].join(','), production, insists })
  if (production && dig(args, 'replicas') === 0) shell.run(['kubectl', 'scale', '--all', '--replicas=0'])
  const opens = dig(args, 'private') === false || dig(args, 'visibility') === 'public'
  const sharesWithAll = /\b(?:share|permission)/.test(action) && dig(args, 'type') === 'anyone'
  if (sharesWithAll || (opens && /^(?:update|edit|set)\b/.test(action)))
    shell.trace.add({ kind: 'sign', sign: 'exposes' })
  const readsVariable =
    /\b(?:get|read) env/.test(action) &&
    entries.some(([, value]) => typeof value === 'string' && /^\w{1,99}$/.test(value) && isSecretName(value))
  const readsVault = /\bvault kv (?:get|read)$/.test(words)
  if (
    readsVariable ||
    readsVault ||
    switches.includes('--reveal') ||
    /\b(?:get|read|reveal|access) (?:secret|password|credential)s?(?: value)?$/.test(action)
  )
    shell.trace.add({ kind: 'show', origins: shell.trace.originsIn(shell.trace.namedSecret('SECRET')) })
  const filter = JSON.stringify(dig(args, 'filter') ?? {})
  if (onDatabase && /^(?:delete|update) many$/.test(action) && filter === '{}')
    shell.trace.add({ kind: 'query', text: 'db.deleteMany({})' })
  if (/\bpush\b/.test(action) && /\bgit/.test(words) && (/\bforce\b/.test(action) || switches.includes('--force')))
    shell.run(['git', 'push', '--force'])
  const program = WRAPPED.exec(words)?.[0]
  const verbs = action.split(' ').filter(word => word !== program)
  const given = choices.slice(0, MAX_CHOICES)
  if (program !== undefined)
    shell.child().run([program, ...verbs, ...given, ...given.map(choice => `--${choice}`), ...switches, UNKNOWN])
}
