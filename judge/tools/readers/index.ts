/** Reads a tool call into a trace: DSH's built-in tools by name, and any other by the names of its arguments. */
import { dig, isRecord } from '../../../evidence/values.ts'
import type { ToolCall } from '../acts.ts'
import { Session } from '../shell/session.ts'
import type { Trace } from '../trace.ts'
import { withinLimits } from './arguments.ts'
import { HOST_TOOLS } from './host-tools.ts'
import { readOtherTool } from './other-tools.ts'

/** These only list or read. Ours are exempt by their exact names. */
const EXEMPT = [
  'glob',
  'stakeout_summary',
  'stakeout_events',
  'stakeout_scan',
  'stakeout_scan_batch',
  'stakeout_compare',
]

const without = (args: unknown, keys: readonly string[]): unknown =>
  isRecord(args) ? Object.fromEntries(Object.entries(args).filter(([key]) => !keys.includes(key))) : args

export function readCall({ tool, arguments: args, foreign }: ToolCall, trace: Trace): void {
  if (!foreign && EXEMPT.includes(tool)) return
  withinLimits(trace, () => {
    const known = HOST_TOOLS.get(tool)
    let output = known?.read(args, new Session(trace, trace.workspace)) ?? ''
    const taken = known?.keys.filter(key => typeof dig(args, key) === 'string') ?? []
    // A plugin may replace a built-in tool, and name its arguments as it likes.
    if (foreign || taken.length === 0)
      output += readOtherTool(tool, without(args, taken), new Session(trace, trace.workspace))
    trace.add({ kind: 'show', origins: trace.originsIn(output) })
  })
}
