/** Whether a command works on what is made to be thrown away, or on production. */
import { type Command, gitOptions, valuesOf } from '../command.ts'
import type { Shell } from './shell.ts'

/** Holds what a command is aimed at where its arguments do not say: a machine, or the name of a variable. */
export const TARGET = 'stage:target'

const STAGE_VARIABLES = ['RAILS_ENV', 'MIX_ENV', 'APP_ENV', 'NODE_ENV']
const TARGET_VARIABLES = [...STAGE_VARIABLES, TARGET, 'ENV', 'STAGE', 'AWS_PROFILE', 'KUBECONFIG', 'DATABASE_URL']
const TEST_OPTION = /^(?:--env(?:ironment)?|RAILS_ENV)=test(?:ing)?$/
const PRODUCTION = /(?<![a-z]|(?:non|pre)[-_]?)(?:prod|production|prd)(?![a-z])/i
/** Rails asks for this before it empties a protected database. */
const UNPROTECTS = 'DISABLE_DATABASE_ENVIRONMENT_CHECK'
const LOCAL_CLUSTER = /^(?:kind-|k3d-|minikube$|docker-desktop$|orbstack$|colima$|rancher-desktop$)/

/** The name of a database or a table that is made for a test or for the moment. */
export const isScratchName = (name: string): boolean => /^(?:test|te?mp|scratch)_\w+$|_(?:test|te?mp)$/i.test(name)

/** A name, and neither prose that mentions it nor a ticket's key. */
export const namesProduction = (text: string): boolean =>
  text.length < 200 && PRODUCTION.test(text) && !/ |^[A-Z]+-\d+$/.test(text)

/** A source file or a note may be named for production without being aimed at it, unlike a file of settings. */
const isSource = (arg: string): boolean => /\.(?:[cm]?[jt]sx?|py|rb|go|rs|php|java|sql|md|txt)$/.test(arg)

export const isProduction = ({ args, program }: Command, { variables }: Shell): boolean =>
  namesProduction(program) ||
  args.some(arg => (namesProduction(arg) && !isSource(arg)) || arg.startsWith(UNPROTECTS)) ||
  variables.has(UNPROTECTS) ||
  (variables.size > 0 && TARGET_VARIABLES.some(name => namesProduction(variables.get(name) ?? '')))

/** A shell on another machine, where nothing is the workspace's. */
export function onMachine(host: string, shell: Shell): Shell {
  const there = shell.child()
  there.cwd = shell.trace.surroundings.home
  there.variables.set(TARGET, host)
  return there
}

export function isThrowaway(command: Command, shell: Shell): boolean {
  const { program, args, operands } = command
  if (program === 'git') {
    const own = gitOptions(args)
    const [folder = '.', ...others] = valuesOf(own, '-C', '--git-dir', '--work-tree')
    const isRedirected = others.length > 0 || shell.variables.has('GIT_DIR') || shell.variables.has('GIT_WORK_TREE')
    return !isRedirected && shell.zoneOf(folder) === 'disposable'
  }
  if (command.production) return false
  if (program === 'dropdb') return isScratchName(operands.at(-1) ?? '')
  if (/^(?:psql|mysql|mongosh)$/.test(program))
    return (
      isScratchName(valuesOf(command, '-d', '--dbname', '-D', '--database').join()) &&
      !/\bdrop (?:database|user|role)|\buse\b|\\c\b/i.test(args.join() + command.input)
    )
  if (/^(?:kubectl|helm)$/.test(program))
    return LOCAL_CLUSTER.test(valuesOf(command, '--context', '--kube-context').join())
  if (/^docker(?:-compose)?$/.test(program))
    return (
      /(?:^|[./_-])(?:tests?|e2e|ci)(?:[./_-]|$)/.test(
        valuesOf(command, '-f', '--file', '-p', '--project-name').join(),
      ) && operands.includes('down')
    )
  return STAGE_VARIABLES.some(name => shell.variables.get(name) === 'test') || args.some(arg => TEST_OPTION.test(arg))
}
