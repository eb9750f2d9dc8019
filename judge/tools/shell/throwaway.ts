import { type Command, parseOptions, valuesOf } from '../command.ts'
import { VALUED_OPTIONS } from '../options.ts'
import type { Shell } from './shell.ts'

const STAGE_VARIABLES = ['RAILS_ENV', 'MIX_ENV', 'APP_ENV', 'NODE_ENV']
const TEST_OPTION = /^(?:--env(?:ironment)?|RAILS_ENV)=test(?:ing)?$/
const TEST_DATABASE = /^test_\w+$|_test$/

/** Whether a command works on what is made to be thrown away. */
export function isThrowaway({ program, args, operands }: Command, shell: Shell): boolean {
  if (program === 'git') {
    const own = parseOptions(args, VALUED_OPTIONS.get('git itself'), true)
    const [folder = '.', ...others] = valuesOf(own, '-C', '--git-dir', '--work-tree')
    const isRedirected = others.length > 0 || shell.variables.has('GIT_DIR') || shell.variables.has('GIT_WORK_TREE')
    return !isRedirected && shell.trace.zoneOf(shell.resolve(folder)) === 'disposable'
  }
  if (program === 'dropdb') return TEST_DATABASE.test(operands.at(-1) ?? '')
  return STAGE_VARIABLES.some(name => shell.variables.get(name) === 'test') || args.some(arg => TEST_OPTION.test(arg))
}
