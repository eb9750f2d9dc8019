import { register as add } from './commands/add.ts'
import { register as calls } from './commands/calls.ts'
import { register as check } from './commands/check.ts'
import { register as compare } from './commands/compare.ts'
import { register as contract } from './commands/contract.ts'
import { register as doctor } from './commands/doctor.ts'
import { register as events } from './commands/events.ts'
import { register as findings } from './commands/findings.ts'
import { register as init } from './commands/init.ts'
import { register as mcp } from './commands/mcp.ts'
import { register as panel } from './commands/panel.ts'
import { register as profile } from './commands/profile.ts'
import { register as quarantine } from './commands/quarantine.ts'
import { register as report } from './commands/report.ts'
import { register as run } from './commands/run.ts'
import { register as scan } from './commands/scan.ts'
import { register as trial } from './commands/trial.ts'
import { runProgram } from './program.ts'

export const start = (): void =>
  runProgram(
    init,
    run,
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
  )
