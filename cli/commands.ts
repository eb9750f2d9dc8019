import type { Command } from 'commander'
import * as add from './commands/add.ts'
import * as calls from './commands/calls.ts'
import * as check from './commands/check.ts'
import * as compare from './commands/compare.ts'
import * as contract from './commands/contract.ts'
import * as doctor from './commands/doctor.ts'
import * as events from './commands/events.ts'
import * as findings from './commands/findings.ts'
import * as init from './commands/init.ts'
import * as mcp from './commands/mcp.ts'
import * as panel from './commands/panel.ts'
import * as profile from './commands/profile.ts'
import * as quarantine from './commands/quarantine.ts'
import * as report from './commands/report.ts'
import * as scan from './commands/scan.ts'
import * as trial from './commands/trial.ts'

export function register(program: Command): void {
  const commands = [
    init,
    doctor,
    events,
    findings,
    calls,
    report,
    panel,
    contract,
    quarantine,
    scan,
    compare,
    trial,
    add,
    profile,
    check,
    mcp,
  ]
  for (const command of commands) command.register(program)
}
