import * as z from 'zod/mini'
import { summariseCalls } from '../evidence/call-summary.ts'
import { callSummaryLines } from '../evidence/render/calls.ts'
import { tally, troublesOf } from '../evidence/render/status.ts'
import { summaryText } from '../evidence/render/summary.ts'
import { clip, plural } from '../evidence/text.ts'
import { KINDS } from '../evidence/words.ts'
import { MAX_CALLS } from './audit.ts'
import { DATA_NOTICE, defineTool, described, quoted } from './define-tool.ts'
import type { ToolDefinition } from './host.ts'
import type { Scans } from './scans/index.ts'
import { MAX_EVENTS, type Query, type StakeoutService } from './service.ts'

const MAX_PLUGINS = 20
const MAX_TROUBLES = 10
const MAX_TEXT = 200

const query = {
  plugin: z.optional(described(z.string(), "Only this plugin, by its package's name.")),
  scope: z.optional(
    described(z.enum(['run', 'all']), '"run" (the default) is since DSH started; "all" takes in earlier runs.'),
  ),
}

/** The account that the model's tool and the `/stakeout` command both give. */
export function accountOf(
  service: StakeoutService,
  asked: Query & { sessionId?: string; limit?: number },
  quote: (text: string) => string,
): string {
  const plugins = service.summary(asked)
  const status = service.status()
  const troubles = [...troublesOf(status), ...service.damage()].slice(0, MAX_TROUBLES)
  return [
    `Mode ${status.mode}, coverage ${status.coverage}, ${tally(plugins.flatMap(({ findings }) => findings))}.`,
    ...troubles.map(trouble => `Trouble: ${quote(clip(trouble, MAX_TEXT))}`),
    ...plugins.slice(0, MAX_PLUGINS).map(plugin => summaryText(plugin, quote)),
    ...(plugins.length > MAX_PLUGINS ? [`And ${plural(plugins.length - MAX_PLUGINS, 'more plugin')}.`] : []),
    ...(plugins.length === 0 ? ['No plugin activity is recorded.'] : []),
    ...callSummaryLines(summariseCalls(service.calls(asked)), quote),
  ].join('\n')
}

export function journalTools(service: StakeoutService, scans: Scans): ToolDefinition[] {
  return [
    defineTool(
      'stakeout_summary',
      'Give the standing of each third-party DSH plugin (what it can do, declares and did, with any security findings), and count the decisions on tool calls. Read-only.',
      z.strictObject({
        ...query,
        sessionId: z.optional(described(z.string(), 'Count only the tool calls of this session.')),
        limit: z.optional(
          described(z.int().check(z.gte(1)), `Count this many of the latest decisions, and at most ${MAX_CALLS}.`),
        ),
      }),
      async asked => {
        await scans.all()
        return `${DATA_NOTICE}\n${accountOf(service, asked, quoted)}`
      },
    ),
    defineTool(
      'stakeout_events',
      'List the latest file, network and process events of third-party DSH plugins, oldest first, with secrets redacted. Read-only.',
      z.strictObject({
        ...query,
        kind: z.optional(z.enum(KINDS)),
        limit: z.optional(
          described(z.int().check(z.gte(1)), `How many events; 50 by default, and never more than ${MAX_EVENTS}.`),
        ),
      }),
      asked => {
        const lines = service.events(asked).map(({ time, plugin, kind, target, count, flagged, blocked }) => {
          const mark = blocked ? ' BLOCKED' : flagged ? ' FLAGGED' : ''
          return `${new Date(time).toISOString()} ${quoted(clip(plugin, MAX_TEXT))} ${kind} ${quoted(clip(target, MAX_TEXT))} ×${count}${mark}`
        })
        return lines.length === 0 ? 'No such events are recorded.' : [DATA_NOTICE, ...lines].join('\n')
      },
    ),
  ]
}
