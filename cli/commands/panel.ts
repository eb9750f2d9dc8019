import type { Command } from 'commander'
import { UserError } from '../../evidence/words.ts'
import { loadWork } from '../load-work.ts'

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new UserError(`--port ${text}: expected 0 to 65535`)
  return Number(text)
}

export function register(program: Command): void {
  program
    .command('panel')
    .description('serve the panel on loopback, over the journal, with no DSH')
    .option('--port <number>', 'the port (default: any free one)', parsePort)
    .action(({ port = 0 }: { port?: number }) => loadWork<typeof import('../work/panel.ts')>('panel').servePanel(port))
}
