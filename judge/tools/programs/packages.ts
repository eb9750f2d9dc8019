/** JavaScript's package managers, which start other programs and can change DSH's profiles. */
import { type Command, parseOptions, valuesOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { readJavaScript } from './javascript.ts'
import { otherProgram } from './others.ts'
import { noteTask } from './subcommands.ts'
import { argsAfter, runPackage } from './wrappers.ts'

function packageManager(command: Command, shell: Shell): string | void {
  const { operands, program, input, args } = command
  const [verb = ''] = operands
  const [code] = program === 'bun' ? valuesOf(parseOptions(args, '-e --eval', true), '-e', '--eval') : []
  if (code !== undefined) return readJavaScript(code, shell)
  if (program === 'bun' && /^(?:run )?-?$/.test(command.line)) shell.trace.executes(input)
  if (verb === 'run' || verb.includes(':')) noteTask(verb === 'run' ? (operands[1] ?? '') : verb, command, shell)
  if (/^(?:exec|dlx|x)$/.test(verb)) return runPackage(argsAfter(command, verb), input, shell)
  const [folder = '.'] = valuesOf(command, '-C', '--dir', '--prefix', '--cwd')
  if (/^(?:add|i|install|remove|rm|un|uninstall|update|up|link)$/.test(verb) && shell.zoneOf(folder) === 'dsh')
    return shell.run(['dsh', 'plugin', ...operands])
  // Unlike npm, these start a package's command by its bare name.
  if (
    program !== 'npm' &&
    /^(?:dsh|stakeout|rimraf|prisma|cdk|wrangler|supabase|sequelize|knex|typeorm|drizzle-kit|vercel|firebase|sst|serverless)$/.test(
      verb,
    )
  )
    return shell.run([verb, ...argsAfter(command, verb)], input)
  return verb === 'completion'
    ? ''
    : /^(?:token|config|org|team|access)$/.test(verb)
      ? otherProgram(command, shell)
      : UNKNOWN
}

export const PACKAGE_MANAGERS: Record<string, Program> = { 'npm pnpm yarn bun': packageManager }
