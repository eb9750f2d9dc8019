/** The button in DSH's sidebar, with the badge. */
import { type ReactElement, useEffect, useState } from 'react'
import { Icon } from './icon.tsx'
import { Panel } from './panel.tsx'
import { Modal } from './parts.tsx'
import { useAnswer, useWording } from './session.ts'

const POLL_MS = 2000
const SEEN_KEY = 'dsh-stakeout.seen.1'

/** Looking at the page only dims the badge. Its count stays until the findings are cleared, which no script can do. */
function useFreshness(ids: string[] | undefined, looking: boolean): boolean {
  const [seen, setSeen] = useState(() => localStorage.getItem(SEEN_KEY) ?? '')
  const wasSeen = (id: string): boolean => seen.split(' ').includes(id)
  // One that was cleared is forgotten, so it is new again if it comes back.
  const next = ids?.filter(id => looking || wasSeen(id)).join(' ') ?? seen
  useEffect(() => {
    setSeen(next)
    localStorage.setItem(SEEN_KEY, next)
  }, [next])
  return ids?.some(id => !wasSeen(id)) ?? false
}

export function SidebarEntry({ wide }: { wide?: boolean }): ReactElement {
  const say = useWording()
  const [isOpen, setOpen] = useState(false)
  const { value: badge } = useAnswer('badge', {}, POLL_MS)
  const isFresh = useFreshness(badge?.latest, isOpen)
  const count = badge?.open ?? 0
  return (
    <>
      <button
        type="button"
        className="so-theme so-entry"
        data-wide={wide}
        aria-haspopup="dialog"
        aria-label={count > 0 ? say.labelled('Stakeout', say.badge(count, isFresh)) : 'Stakeout'}
        onClick={() => setOpen(true)}
      >
        <Icon name="shield" />
        {wide && 'Stakeout'}
        {count > 0 && (
          <span className="so-count" data-tone={isFresh ? (badge?.grave ? 'grave' : 'warn') : undefined}>
            {count > 99 ? '99+' : count}
          </span>
        )}
      </button>
      {isOpen && (
        <Modal className="so-sheet" label="Stakeout" onClose={() => setOpen(false)}>
          {close => (
            <Panel
              corner={
                <button type="button" className="so-close" aria-label={say.close} onClick={close}>
                  <Icon name="close" />
                </button>
              }
            />
          )}
        </Modal>
      )}
    </>
  )
}
