/** The package's client half, which DSH's page loads. React is the host's. */
import { type ComponentType, type ReactElement, useSyncExternalStore } from 'react'
import styles from 'stakeout:styles'
import { ROW_ID } from '../../../evidence/words.ts'
import type { Reply } from '../answers.ts'
import { CHANNEL, valueOf } from '../channel.ts'
import { Panel } from './panel.tsx'
import { type Ask, SessionContext } from './session.ts'
import { SidebarEntry } from './sidebar-entry.tsx'
import { wordingFor } from './words/wording.ts'

type SlotProps = { wide?: boolean }

interface ClientContext {
  effect(start: () => () => void): unknown
  connection: { rpc: { call(channel: string, endpoint: string, payload: unknown): Promise<Reply<never>> } }
  locale: { subscribe(listener: () => void): () => void; getSnapshot(): { active: string } }
  slots: {
    inject(slot: string, register: () => unknown): unknown
    register(options: object, component: ComponentType<SlotProps>): unknown
  }
}

export const inject = ['slots', 'connection', 'locale']

export function apply(ctx: ClientContext): void {
  const { connection, locale, slots } = ctx
  const ask: Ask = async (endpoint, request) => valueOf(await connection.rpc.call(CHANNEL, endpoint, request))
  const subscribe = (listener: () => void): (() => void) => locale.subscribe(listener)

  function fill(name: string, Content: ComponentType<SlotProps>): void {
    function Slot({ wide }: SlotProps): ReactElement {
      const say = wordingFor(useSyncExternalStore(subscribe, () => locale.getSnapshot().active))
      return (
        <SessionContext.Provider value={{ ask, say }}>
          <Content wide={wide} />
        </SessionContext.Provider>
      )
    }
    slots.inject(name, () => slots.register({ name, id: ROW_ID, order: 50, label: () => 'Stakeout' }, Slot))
  }

  ctx.effect(() => {
    const sheet = Object.assign(document.createElement('style'), { textContent: styles })
    document.head.append(sheet)
    return () => sheet.remove()
  })
  fill('sidebar.footer.action', SidebarEntry)
  fill('settings.section', () => <Panel />)
}
