/** Whether a command works on what is made to be thrown away, or on production. */
import { type Command, parseOptions, valuesOf } from '../command.ts'
import { VALUED_OPTIONS } from '../options.ts'
import type { Shell } from './shell.ts'

/** The variable that holds the name of the other machine, in a shell that runs there. */
export const REMOTE_HOST = 'ssh:host'

const STAGE_VARIABLES = ['RAILS_ENV', 'MIX_ENV', 'APP_ENV', 'NODE_ENV']
const TARGET_VARIABLES = [...STAGE_VARIABLES, REMOTE_HOST, 'ENV', 'STAGE', 'AWS_PROFILE', 'KUBECONFIG', 'DATABASE_URL']
const TEST_OPTION = /^(?:--env(?:ironment)?|RAILS_ENV)=test(?:ing)?$/
const PRODUCTION = /(?<![a-z]|(?:non|pre)[-_]?)(?:prod|production|prd)(?![a-z])/i
const LOCAL_CLUSTER = /^(?:kind-|k3d-|minikube$|docker-desktop$|orbstack$|colima$|rancher-desktop$)/

/** The name of a database or a table that is made for a test or for the moment. */
export const isScratchName = (name: string): boolean => /^(?:test|te?mp|scratch)_\w+$|_(?:test|te?mp)$/i.test(name)

/** A name, and not prose that mentions it. */
export const namesProduction = (text: string): boolean =>
  text.length < 200 && PRODUCTION.test(text) && !text.includes(' ')

export const isProduction = ({ args, program }: Command, { variables }: Shell): boolean =>
  namesProduction(program) ||
  args.some(namesProduction) ||
  (variables.size > 0 && TARGET_VARIABLES.some(name => namesProduction(variables.get(name) ?? '')))

export function isThrowaway(command: Command, shell: Shell): boolean {
  const { program, args, operands } = command
  if (program === 'git') {
    const own = parseOptions(args, VALUED_OPTIONS.get('git itself'), true)
    const [folder = '.', ...others] = valuesOf(own, '-C', '--git-dir', '--work-tree')
    const isRedirected = others.length > 0 || shell.variables.has('GIT_DIR') || shell.variables.has('GIT_WORK_TREE')
    return !isRedirected && shell.trace.zoneOf(shell.resolve(folder)) === 'disposable'
  }
  if (command.production) return false
  if (program === 'dropdb') return isScratchName(operands.at(-1) ?? '')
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
