/** MCP inside DSH. Each part loads with the first call that needs it, and outlives a change of config. */
import { mapStrings } from '../../replay/json.ts'
import { acceptedServers } from '../../replay/surface/accepted.ts'
import type { Context, ToolExecution } from '../host.ts'
import type { Post } from '../post.ts'
import type { Mailbox } from './mailbox.ts'
import type { Pins } from './pins.ts'

const PREFIX = 'mcp__'

let pins: Promise<Pins> | undefined
let mailbox: Promise<Mailbox> | undefined

export function startMcp(ctx: Context, { probe: { state }, insider, advisers, audit }: Post): void {
  const { root } = ctx

  // It is never taken out: the gate goes on asking it until the gate's successor is in place.
  advisers.add(async ({ name, agent }) => {
    if (!name.startsWith(PREFIX)) return undefined
    const servers = acceptedServers(state).filter(server => name.startsWith(`${PREFIX}${server}__`))
    const tool = servers.length > 0 ? (root.get('tools') as Context['tools']).get(name, agent) : undefined
    if (!tool) return undefined
    const loaded = await (pins ??= insider.aside(() => import('./pins.ts')).then(({ Pins }) => new Pins(state)))
    return insider.aside(() => loaded.concernAbout(tool, servers))
  })

  ctx.on('tools/execute', async (exec: ToolExecution, next: () => Promise<unknown>) => {
    const { name: tool, callId, agent } = exec
    if (!tool.startsWith(PREFIX)) return next()
    mailbox ??= insider.aside(() => import('./mailbox.ts')).then(({ Mailbox }) => new Mailbox(state, insider))
    // An update of this package may have removed that file. It costs the reference, and never the call.
    const opened = await mailbox.catch(() => undefined)
    if (!opened) return next()
    const { result, reference } = await opened.during(exec, next)
    if (reference) {
      const entry = { session: agent?.session.header.id, callId, tool, ...reference }
      audit.add('cassette', { time: Date.now(), ...mapStrings(entry, insider.clean) })
    }
    return result
  })
}
