/** The DSH plugin. */
import { createRequire } from 'node:module'
import { type Config as Settings, configSchema } from '../evidence/config.ts'
import { type Facade, runningProbe } from '../evidence/facade.ts'
import type { Insider } from '../evidence/insider.ts'
import { openingLines } from '../evidence/render/status.ts'
import { printable } from '../evidence/text.ts'
import { check } from '../evidence/validate.ts'
import { ROW_ID } from '../evidence/words.ts'
import { dshEntry } from '../preload/process.ts'
import { startAlerts } from './alerts/index.ts'
import { Audit } from './audit.ts'
import { masking } from './define-tool.ts'
import { startGate } from './gate/index.ts'
import type { Context } from './host.ts'
import { accountOf, journalTools } from './journal-tools.ts'
import { startMcp } from './mcp/index.ts'
import { startOtlp } from './otlp/index.ts'
import { startPanel } from './panel/index.ts'
import type { Post } from './post.ts'
import { scanTools } from './scan-tools.ts'
import { Scans } from './scans/index.ts'
import { createService } from './service.ts'

export const name = ROW_ID

export const Config = {
  '~standard': { version: 1, vendor: ROW_ID, validate: (input: unknown) => check(configSchema, input) },
}

function theProbe(): Facade {
  return (
    runningProbe() ??
    (createRequire(import.meta.url)('./runtime.cjs') as typeof import('../preload/runtime.ts')).start({ late: true })
  )
}

// Rows load side by side. Without the preload, the sooner the hooks are in, the more of the others they see.
if (!runningProbe() && dshEntry()) theProbe()

let lastSaid = ''

/** DSH's logger prints nothing by default. A reload that changes nothing says nothing. */
function print(lines: string): void {
  if (lines !== lastSaid) process.stderr.write((lastSaid = lines))
}

const say = (line: string): void => print(`stakeout: ${printable(line)}\n`)

/** What outlives a change of config. */
let lasting: { probe: Facade; insider: Insider; audit: Audit; scans: Scans } | undefined

function startLasting(): typeof lasting {
  const probe = theProbe()
  const insider = probe.insider?.()
  return insider && { probe, insider, audit: new Audit(probe, insider), scans: new Scans(probe, insider, say) }
}

export function apply(ctx: Context, composed: Settings): void {
  print(openingLines(theProbe().hello()))
  if (!(lasting ??= startLasting()))
    return say('tool calls are NOT guarded: the preload is of another copy of stakeout. Start DSH with "stakeout run".')
  const { probe, insider, audit, scans } = lasting
  const config = insider.settle(composed)
  const post: Post = { probe, insider, config, audit, advisers: new Set(), say }
  const service = createService(post)
  ctx.provide(ROW_ID, service)

  const ownTools = [...journalTools(service, scans), ...scanTools(insider.mask)].map(tool =>
    masking(tool, insider.mask),
  )
  ctx.inject(['tools'], ({ tools }) => {
    for (const tool of ownTools) tools.register(tool)
  })
  startGate(ctx, post, scans, ownTools)
  scans.attach(ctx)
  for (const start of [startMcp, startPanel, startOtlp]) start(ctx, post)

  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: ROW_ID,
      description: 'Show what plugins have done since DSH started',
      input: { hint: '[plugin]' },
      handler: ({ rawInput }) => ({
        kind: 'success',
        text: accountOf(service, { plugin: rawInput.trim() }, printable),
      }),
    })
  })

  const { alerts } = config
  const { url } = alerts
  if (url)
    ctx.effect(() =>
      startAlerts(probe, alerts, url, reason => {
        const problem = `an alert was not delivered: ${reason}`
        insider.trouble('alerts', problem)
        say(problem)
      }),
    )
}
