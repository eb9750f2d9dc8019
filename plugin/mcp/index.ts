/** MCP inside DSH. Each part loads with the first call that needs it. */
import { acceptedServers } from '../../replay/surface/accepted.ts'
import type { Context, ToolExecution } from '../host.ts'
import type { Post } from '../post.ts'
import type { Mailbox } from './mailbox.ts'
import type { Pins } from './pins.ts'

const PREFIX = 'mcp__'

export function startMcp(ctx: Context, post: Post): void {
  const { state } = post.probe
  let pins: Promise<Pins> | undefined
  let mailbox: Promise<Mailbox> | undefined

  ctx.inject(['tools'], scope => {
    scope.effect(() => {
      const advise: Parameters<Post['advisers']['add']>[0] = ({ name, agent }) => {
        if (!name.startsWith(PREFIX)) return undefined
        const servers = acceptedServers(state).filter(server => name.startsWith(`${PREFIX}${server}__`))
        const tool = servers.length > 0 ? scope.tools.get(name, agent) : undefined
        if (!tool) return undefined
        pins ??= import('./pins.ts').then(({ Pins }) => new Pins(state))
        return pins.then(loaded => loaded.concernAbout(tool, servers))
      }
      post.advisers.add(advise)
      return () => void post.advisers.delete(advise)
    })

    scope.on('tools/execute', async (exec: ToolExecution, next: () => Promise<unknown>) => {
      if (!exec.name.startsWith(PREFIX)) return next()
      mailbox ??= import('./mailbox.ts').then(({ Mailbox }) => new Mailbox(state))
      const { result, reference } = await (await mailbox).during(exec, next)
      const { name: tool, callId, agent } = exec
      if (reference)
        post.audit.add('cassette', { time: Date.now(), session: agent?.session.header.id, callId, tool, ...reference })
      return result
    })
  })
}
