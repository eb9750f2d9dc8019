/** DSH's command and ours. */
import { has, parseOptions, valuesOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import { VALUED_OPTIONS } from '../options.ts'
import type { Program } from '../shell/shell.ts'
import { argsAfter } from './wrappers.ts'

export const DSH_PROGRAMS: Record<string, Program> = {
  // The name stands for the process, so that stopping it by number is understood.
  'pgrep pidof': ({ operands }) => (operands.includes('dsh') ? 'dsh' : UNKNOWN),
  stakeout: (command, shell) => {
    if (command.operands[0] === 'run')
      return shell
        .child()
        .run(parseOptions(argsAfter(command, 'run'), VALUED_OPTIONS.get('stakeout'), true).operands, command.input)
    // These start the server that follows `--`.
    if (command.operands[0] === 'mcp') return shell.child().run(valuesOf(command, '--'), command.input)
  },
  dsh: (command, shell) => {
    const { surroundings } = shell.trace
    const hasOtherSettings = shell.lookUp('DSH_HOME') !== surroundings.dshHome || has(command, '--patch')
    const givesTask = command.operands.length > 0 && !/^(?:plugin|web)\b/.test(command.line)
    if (hasOtherSettings && givesTask) shell.trace.add({ kind: 'sign', sign: 'unguarded-agent' })
  },
}
