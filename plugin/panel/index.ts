/** Serves the page's requests inside DSH, through the host's own channel and so behind its own checks. */
import { dirname } from 'node:path'
import { messageOf } from '../../evidence/words.ts'
import type { Context } from '../host.ts'
import type { Post } from '../post.ts'
import type { Answers, Reply } from './answers.ts'
import { CHANNEL, refusal } from './channel.ts'
import { commandLine } from './command-line.ts'
import type { DeskThread } from './desk-thread.ts'

interface Connection {
  rpc: {
    handle(
      channel: string,
      handler: (endpoint: string, payload: unknown) => Promise<Reply>,
      options: { authority: 'loopback' },
    ): unknown
  }
}

export function startPanel(ctx: Context, { probe, say }: Post): void {
  ctx.inject(['connection', 'webServer'], web => {
    let thread: DeskThread | undefined

    async function answer(endpoint: string, payload: unknown): Promise<Reply> {
      const { DeskThread } = await import('./desk-thread.ts')
      const status = probe.status()
      // Only a failing disk keeps a finding out of the journal.
      const live = { status, findings: status.problems.length > 0 ? probe.findings() : [] }
      const reply = await (thread ??= new DeskThread(dirname(probe.state))).ask({ endpoint, payload, live })
      // Any script in the page can tighten, so none does it unseen.
      if (reply.ok && endpoint === 'act')
        say(`done from the panel: ${(reply.value as Answers['act']).did.map(commandLine).join('; ')}`)
      return reply
    }

    const { rpc } = (web as Context & { connection: Connection }).connection
    try {
      rpc.handle(CHANNEL, (endpoint, payload) => answer(endpoint, payload).catch(refusal), { authority: 'loopback' })
    } catch (error) {
      say(
        `the panel's route could not be taken, so do not trust the panel in DSH. Use "stakeout panel". (${messageOf(error)})`,
      )
    }
    web.effect(() => () => thread?.stop())
  })
}
