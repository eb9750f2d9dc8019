import type { Command } from 'commander'
import * as check from './commands/check.ts'
import * as compare from './commands/compare.ts'
import * as contract from './commands/contract.ts'
import * as doctor from './commands/doctor.ts'
import * as events from './commands/events.ts'
import * as findings from './commands/findings.ts'
import * as init from './commands/init.ts'
import * as scan from './commands/scan.ts'

export function register(program: Command): void {
  // A reader such as `head` has had enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    process.exit()
  })
  for (const command of [init, doctor, events, findings, contract, scan, compare, check]) command.register(program)
}
