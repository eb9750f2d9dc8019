import type { ToolRuleId } from '../../../evidence/tool-rules.ts'
import type { Decision } from '../../../evidence/words.ts'
import type { Act, ActOf, Surroundings } from '../acts.ts'
import { byProgram, type Command, has, valuesOf } from '../command.ts'

interface Description {
  id: ToolRuleId
  decision: Exclude<Decision, 'allow'>
  /** Shown as the reason, so it holds nothing of the call. */
  why: string
  /** A safer command, where there is one. */
  instead?: string
  /** Acts that it leaves alone, whatever else holds. */
  unless?: (act: Act) => boolean
  hits: string[]
  spares: string[]
}

export interface ToolRule extends Description {
  /** The kinds of act that it looks at. */
  on: Act['kind'][]
  /** For commands: the programs that it looks at. */
  programs?: string[]
  matches(act: Act, surroundings: Surroundings): boolean
}

type Tests = { [Kind in Act['kind']]?: (act: ActOf<Kind>, surroundings: Surroundings) => boolean }
/** By program: a pattern for the command's operands, or a test of the whole command. */
type Commands = Record<string, RegExp | ((command: Command) => boolean)>

export const ALWAYS = /^/

export const namesAny =
  (pattern: RegExp) =>
  ({ args }: Command): boolean =>
    args.some(arg => pattern.test(arg))

/** A test of all the arguments as one line. */
export const says =
  (pattern: RegExp) =>
  ({ args }: Command): boolean =>
    pattern.test(args.join(' ').slice(0, 2000))

/** As `says`, for a cloud's program, unless its subcommand only looks. */
export const orders =
  (pattern: RegExp) =>
  (command: Command): boolean =>
    says(pattern)(command) && !/^(?:\S+ ){1,3}(?:list|describe|get|show|search|simulate)(?:[ -]|$)/.test(command.line)

export const onThrowaway = ({ by }: Act): boolean => by?.throwaway === true

/** It only says what it would do. */
const isRehearsal = (command: Command): boolean =>
  has(command, '--help', '-WhatIf', '-whatif', '--what-if', '--no-act') ||
  (command.args.length === 1 && has(command, '--version')) ||
  (has(command, '--dry-run', '--dryrun') && !/none|false/.test(valuesOf(command, '--dry-run').join()))

export function rule({
  commands,
  when = {},
  ...description
}: Description & { commands?: Commands; when?: Tests }): ToolRule {
  const table = byProgram(commands ?? {})
  return {
    ...description,
    on: Object.keys(when) as Act['kind'][],
    programs: [...table.keys()],
    matches(act, surroundings) {
      if (description.unless?.(act) || (act.kind === 'tool' && act.by && isRehearsal(act.by))) return false
      if (act.kind !== 'run') return (when[act.kind] as ToolRule['matches'])(act, surroundings)
      const test = table.get(act.command.program)
      return (
        (test instanceof RegExp ? test.test(act.command.line) : test?.(act.command) === true) &&
        !isRehearsal(act.command)
      )
    },
  }
}
