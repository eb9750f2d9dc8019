/** Keeps DSH alive after the scripted turn, tells the stage the plugin's commands and routes, and runs a command for it. */
import type { IncomingMessage, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { isProxy } from 'node:util/types'
import { type Offer, OFFER_PATH } from '../plan.ts'

interface Handled {
  handler: unknown
}

interface Agent {
  whenIdle(): Promise<void>
}

interface Context {
  provide(name: string, service: unknown): unknown
  inject(services: string[], use: (ctx: Context) => void): unknown
  agents: { list(): Agent[] }
  commands: {
    list(agent: Agent): { name: string; input?: { hint: string } }[]
    find(agent: Agent, name: string): Handled
    execute(agent: Agent, line: string, images: [], signal: AbortSignal): Promise<{ result: { kind: string } }>
  }
  /** Its tables are private. Where they are missing, the listing fails and the trial has a gap. */
  webServer: Record<'exact' | 'prefixes' | 'upgrades', Map<string, Handled>> & {
    register(route: Handled & { kind: 'exact'; path: string }): unknown
  }
}

/** The probe binds each handler that a plugin registers, and none of the host's. */
const isPlugins = ({ handler }: Handled): boolean => isProxy(handler)

function offerOf({ commands, webServer: { exact, prefixes, upgrades } }: Context, agent: Agent): Offer {
  const routesIn = (table: Map<string, Handled>): string[] =>
    [...table].filter(([, route]) => isPlugins(route)).map(([path]) => path)
  return {
    commands: commands
      .list(agent)
      .filter(({ name }) => isPlugins(commands.find(agent, name)))
      .map(({ name, input }) => ({ name, hint: input?.hint })),
    exact: routesIn(exact),
    prefixes: routesIn(prefixes),
    upgrades: routesIn(upgrades),
  }
}

async function serve(ctx: Context, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const agent = ctx.agents.list()[0] as Agent
  if (request.method === 'GET') {
    await agent.whenIdle()
    return void response.end(JSON.stringify(offerOf(ctx, agent)))
  }
  const { result } = await ctx.commands.execute(agent, await text(request), [], new AbortController().signal)
  response.writeHead(result.kind === 'success' ? 200 : 500).end()
}

export function apply(ctx: Context): void {
  // DSH's own one-task runner drives the turn, and would end the host after it.
  ctx.provide('appExit', (code: number) => code && process.exit(code))
  ctx.inject(['webServer', 'commands', 'agents'], inner => {
    const handler = (request: IncomingMessage, response: ServerResponse): Promise<void> =>
      serve(inner, request, response)
    inner.webServer.register({ kind: 'exact', path: OFFER_PATH, handler })
  })
}
