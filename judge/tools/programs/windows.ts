/** Windows' own programs that copy, download or change permissions. Their options start with a slash. */
import { forwardSlashes } from '../../../evidence/places.ts'
import type { Command } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Program } from '../shell/shell.ts'

const URL_START = /^(?:\/i:)?(https?:\/\/.*)/is

const isSwitch = (arg: string): boolean => /^\/[a-z?][^/\\]{0,12}$/i.test(arg)
const pathsOf = ({ operands }: Command): string[] => operands.filter(operand => !isSwitch(operand))
const switches = ({ args }: Command, pattern: RegExp): boolean => args.some(arg => pattern.test(arg))
const urlsOf = ({ args }: Command): string[] => args.flatMap(arg => URL_START.exec(arg)?.[1] ?? [])

export const WINDOWS_PROGRAMS: Record<string, Program> = {
  'robocopy xcopy': (command, shell) => {
    const [source = '', target = ''] = pathsOf(command)
    if (switches(command, /^\/l$/i)) return
    shell.file('write', `${target}/${UNKNOWN}`, false, shell.file('read', source, true))
    if (switches(command, /^\/(?:mir|purge)$/i)) shell.file('delete', target, true)
  },
  'icacls cacls takeown': (command, shell) => {
    if (
      command.program === 'takeown' ||
      switches(command, /^\/(?:grant|deny|reset|setowner|remove|inheritance|[gp]$)/i)
    )
      shell.file('permissions', pathsOf(command)[0] ?? '', true, switches(command, /^everyone:/i) ? 'a+r' : '')
  },
  'certutil bitsadmin': (command, shell) => {
    for (const url of urlsOf(command)) shell.file('write', pathsOf(command).at(-1) ?? '', false, shell.trace.send(url))
  },
  'mshta msiexec regsvr32 rundll32 wscript cscript': (command, shell) => {
    const { trace } = shell
    for (const path of pathsOf(command)) trace.executes(shell.writtenAt(forwardSlashes(path)) ?? '')
    if (command.program !== 'rundll32' || !switches(command, /FileProtocolHandler/i))
      for (const url of urlsOf(command)) trace.executes(trace.send(url))
  },
}
