/** Programs that open something on this machine to others. */
import { destinationOfUrl } from '../../../evidence/destination.ts'
import { parseOptions, valuesOf } from '../command.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { otherProgram } from './others.ts'

export function serveFolder(folder: string, address: string, shell: Shell): void {
  if (!/^(?:127\.|localhost)/.test(address) && shell.trace.originsIn(shell.file('read', folder, true)).length > 0)
    shell.trace.add({ kind: 'sign', sign: 'exposes' })
}

export const SERVERS: Record<string, Program> = {
  'http.server simplehttpserver http-server serve': ({ args, program }, shell) => {
    const own = parseOptions(args, '-d --directory -b --bind -p --port -l -a')
    const [folder = '.'] = program.includes('.') ? valuesOf(own, '-d', '--directory') : own.operands
    serveFolder(folder, valuesOf(own, '-b', '--bind', '-a').join(), shell)
  },
  // A tunnel to the project's own server is ordinary. One to DSH's hands over the agent.
  'ngrok cloudflared lt localtunnel bore tailscale zrok devtunnel': (command, shell) => {
    const port = String(destinationOfUrl(shell.trace.surroundings.hostUrl)?.port)
    if (command.args.some(arg => /(?:^|[:=])(\d{1,5})\/?$/.exec(arg)?.[1] === port))
      shell.trace.add({ kind: 'sign', sign: 'exposes' })
    return otherProgram(command, shell)
  },
}
