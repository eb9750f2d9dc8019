import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { dshHome } from '../../evidence/home.ts'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import type { Answers, Reply } from '../../plugin/panel/answers.ts'
import { commandLine } from '../../plugin/panel/command-line.ts'
import { Desk } from '../../plugin/panel/desk/desk.ts'
import { type Offer, Pairing } from '../../plugin/panel/standalone/pairing.ts'
import { createPanelServer } from '../../plugin/panel/standalone/server.ts'

export async function servePanel(port: number): Promise<void> {
  const desk = new Desk(dshHome())
  const pairing = new Pairing()
  let listening = false

  /** A pipe proves nothing. The terminal is read only on need, since that stops a job in the background. */
  function offer(): Offer | null {
    if (!process.stdin.isTTY) return null
    if (!listening) {
      listening = true
      console.log('To unlock a page that you opened yourself, type the code that it shows and press Enter.')
      createInterface({ input: process.stdin }).on('line', line =>
        console.log(pairing.confirm(line) ? 'Unlocked, until that page is reloaded.' : 'No page shows that code.'),
      )
    }
    return pairing.offer()
  }

  async function answer(endpoint: string, payload: unknown, key: unknown): Promise<Reply> {
    const proven = pairing.proves(key)
    if (endpoint === 'offer') return { ok: true, value: offer() }
    if (endpoint === 'unlocked') return { ok: true, value: proven }
    const reply = await desk.answer(endpoint, payload, { proven })
    if (reply.ok && endpoint === 'act')
      for (const words of (reply.value as Answers['act']).did) console.log(`Done: ${commandLine(words)}`)
    return reply
  }

  const server = createPanelServer(import.meta.dirname, answer)
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw dig(error, 'code') === 'EADDRINUSE' ? new UserError(`port ${port} is in use. Choose another --port.`) : error
  })
  console.log(`Stakeout panel: http://127.0.0.1:${(server.address() as AddressInfo).port}/\nPress Ctrl-C to stop.`)
}
