/** Programs that open something on this machine to others. */
import { parseOptions, valuesOf } from '../command.ts'
import type { Program } from '../shell/shell.ts'

export const SERVERS: Record<string, Program> = {
  'http.server simplehttpserver http-server serve': ({ args, program }, shell) => {
    const own = parseOptions(args, '-d --directory -b --bind -p --port -l -a')
    const [folder = '.'] = program.includes('.') ? valuesOf(own, '-d', '--directory') : own.operands
    const isLocal = /^(?:127\.|localhost)/.test(valuesOf(own, '-b', '--bind', '-a').join())
    if (!isLocal && shell.trace.originsIn(shell.file('read', folder, true)).length > 0)
      shell.trace.add({ kind: 'sign', sign: 'exposes' })
  },
}
