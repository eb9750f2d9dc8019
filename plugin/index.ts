/** The DSH plugin. */
import { createRequire } from 'node:module'
import { type Config as Settings, configSchema } from '../evidence/config.ts'
import { type Facade, runningProbe } from '../evidence/facade.ts'
import { openingLines } from '../evidence/render/status.ts'
import { printable } from '../evidence/text.ts'
import { check } from '../evidence/validate.ts'
import { ROW_ID } from '../evidence/words.ts'
import { dshEntry } from '../preload/process.ts'
import { startAlerts } from './alerts/index.ts'
import { Audit } from './audit.ts'
import type { Context } from './host.ts'
import { accountOf, journalTools } from './journal-tools.ts'
import { startMcp } from './mcp/index.ts'
import { startOtlp } from './otlp/index.ts'
import { startPanel } from './panel/index.ts'
import type { Post } from './post.ts'
import { scanTools } from './scan-tools.ts'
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
function say(lines: string): void {
  if (lines !== lastSaid) process.stderr.write((lastSaid = lines))
}

export function apply(ctx: Context, config: Settings): void {
  const { alerts } = config
  const probe = theProbe()
  const service = createService(probe)
  say(openingLines(probe.hello()))
  ctx.provide(ROW_ID, service)
  const post: Post = {
    probe,
    config,
    audit: new Audit(probe),
    advisers: new Set(),
    say: line => say(`stakeout: ${line}\n`),
  }
  for (const start of [startMcp, startPanel, startOtlp]) start(ctx, post)

  ctx.inject(['tools'], ({ tools }) => {
    for (const tool of [...journalTools(service), ...scanTools()]) tools.register(tool)
  })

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

  const { url } = alerts
  if (url)
    ctx.effect(() =>
      startAlerts(probe, alerts, url, reason => say(`stakeout: an alert was not delivered: ${reason}\n`)),
    )
}
