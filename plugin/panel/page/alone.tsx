/** The page that `stakeout panel` serves. */
import { type ReactElement, useState } from 'react'
import { createRoot } from 'react-dom/client'
import type { Reply } from '../answers.ts'
import { CHANNEL, KEY_HEADER, valueOf } from '../channel.ts'
import type { Offer } from '../standalone/pairing.ts'
import { Panel } from './panel.tsx'
import { Button } from './parts.tsx'
import { type Lock, SessionContext } from './session.ts'
import { wordingFor } from './words/wording.ts'

/** Kept in memory only: what a browser stores, other processes can read. */
let key = ''

async function ask<Value>(endpoint: string, request: unknown = {}): Promise<Value> {
  const response = await fetch(`${CHANNEL}/${endpoint}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', [KEY_HEADER]: key },
    body: JSON.stringify(request),
  })
  if (!response.ok) throw new Error(await response.text())
  return valueOf((await response.json()) as Reply<Value>)
}

const lock: Lock = {
  isOpen: () => ask('unlocked'),
  async code() {
    const offer = await ask<Offer | null>('offer')
    key = offer?.key ?? ''
    return offer?.code
  },
}

function Page(): ReactElement {
  const [say, setWording] = useState(wordingFor(navigator.language))
  const switchLanguage = (): void => setWording(wordingFor(say.language === 'zh' ? 'en' : 'zh'))
  return (
    <SessionContext.Provider value={{ ask, say, lock }}>
      <Panel corner={<Button onClick={switchLanguage}>{say.otherLanguage}</Button>} />
    </SessionContext.Provider>
  )
}

createRoot(document.getElementById('root') as HTMLElement).render(<Page />)
