/** Functions of DSH and of other packages that do no I/O, and what they give back. */
import { byName, joinPaths, same, type BuiltIn } from './builtins.ts'
import { callFunctionsIn } from './calls.ts'
import { readMember } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { deepTaints } from './origins.ts'
import { inDoubt, join, tainted, text, UNKNOWN, type Value } from './values.ts'

const HOST = 'npm:@deepseek-ai/dsh-'
/** Their results hold what they were given. */
const CODECS = /^npm:(?:yaml|js-yaml|dotenv|qs|ini|json5|form-data)(?:\.|$)/
/** Their results hold some of what they were given. */
const TOOLKITS = /^npm:(?:lodash(?:-es)?|es-toolkit|ramda|underscore)(?:[./]|$)/
const WRAPS_A_FUNCTION = /^npm:.*\b(?:debounce|throttle|memoize|once)$/
/** Builders of images and documents, whose calls are chained up to the one that saves. */
const BUILDERS = /^npm:(?:sharp|exceljs|pptxgenjs|adm-zip)\b/

const fromEnvironment: BuiltIn = (machine, { offset }, name) =>
  readMember(machine, machine.api('process.env'), name, offset)

export const LIBRARY_FUNCTIONS = byName([
  [
    `ctx.fs.resolve ctx.fs.processPath ctx.shell.resolve ${HOST}credentials.credentialRef ${HOST}tools.defineTool`,
    same,
  ],
  [
    `dshHomePath ${HOST}home-paths.dshHomePath ${HOST}home-paths.resolveDshHome`,
    (_machine, call) =>
      joinPaths({ ...call, args: [text('~/.dsh'), ...call.args.filter(({ texts }) => texts.length)] }, false),
  ],
  [`${HOST}launch-environment.launchEnvironmentOf`, machine => machine.api('ctx.launchEnvironment')],
  ['ctx.launchEnvironment.get ctx.launchEnvironment.getFrom', fromEnvironment],
  ['npm:dotenv.config', machine => machine.api('npm:dotenv.config()')],
])

/** Any other package's result is its own, or that of a function that it was given to run, as with a retry. */
export function callLibrary(machine: Machine, name: string, call: Call): Value {
  const { args, offset } = call
  if (WRAPS_A_FUNCTION.test(name)) return args[0] ?? UNKNOWN
  const builder = BUILDERS.exec(name)?.[0]
  if (builder) return (callFunctionsIn(machine, call, UNKNOWN), machine.api(builder))
  const isToolkit = TOOLKITS.test(name)
  const given = isToolkit || CODECS.test(name) ? tainted(deepTaints(machine, args, offset, 400)) : UNKNOWN
  return join(isToolkit ? inDoubt(given) : given, callFunctionsIn(machine, call, given))
}
