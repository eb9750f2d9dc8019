// npm run bench [-- calls hooks floods boot matcher guard gate mcp report commands panel soak]
import { cpus } from 'node:os'
import { NODE_MAJOR } from '../support/scratch.ts'
import { benchBoot } from './boot.ts'
import { benchCalls, benchFloods } from './calls.ts'
import { benchCommands } from './commands.ts'
import { benchGate } from './gate.ts'
import { benchGuard } from './guard.ts'
import { benchHooks } from './hooks.ts'
import { benchMatcher } from './matcher.ts'
import { benchPanel } from './panel.ts'
import { benchMcp } from './mcp.ts'
import { benchReport } from './report.ts'
import { benchSoak } from './soak.ts'

process.setMaxListeners(0)

const only = process.env.BENCH_ONLY?.split(',')
const parts = {
  calls: () => benchCalls(only),
  hooks: () => benchHooks(only),
  floods: benchFloods,
  boot: benchBoot,
  matcher: benchMatcher,
  guard: benchGuard,
  gate: benchGate,
  mcp: benchMcp,
  report: benchReport,
  commands: benchCommands,
  panel: benchPanel,
  soak: benchSoak,
}
const asked = process.argv.slice(2)
const unknown = asked.find(name => !(name in parts))
if (unknown) throw new Error(`No benchmark "${unknown}". Choose from: ${Object.keys(parts).join(', ')}`)

console.log(`Node ${NODE_MAJOR}, ${process.platform} ${process.arch}, ${cpus().length} × ${cpus()[0].model}`)
for (const [name, bench] of Object.entries(parts)) if (asked.length === 0 || asked.includes(name)) await bench()
