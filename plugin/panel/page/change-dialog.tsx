import { type ReactElement, useEffect, useState } from 'react'
import { messageOf } from '../../../evidence/words.ts'
import type { Action } from '../requests.ts'
import { Button, Commands, Failure, Lines, Modal, Text } from './parts.tsx'
import { type Lock, useAnswer, useSession } from './session.ts'

const LOCK_POLL_MS = 400

type Proof = { state: 'unknown' | 'none' | 'given' } | { state: 'awaited'; code: string }

/** Follows the lock, where there is one and it is needed, until the operator has opened it. */
function useProof(lock: Lock | undefined, needed: boolean): Proof {
  const [proof, setProof] = useState<Proof>({ state: lock ? 'unknown' : 'none' })
  useEffect(() => {
    if (!lock || !needed) return undefined
    let wanted = true
    async function follow(from: Lock): Promise<Proof> {
      if (await from.isOpen()) return { state: 'given' }
      const code = await from.code()
      if (code === undefined) return { state: 'none' }
      setProof({ state: 'awaited', code })
      while (wanted && !(await from.isOpen())) await new Promise(resolve => setTimeout(resolve, LOCK_POLL_MS))
      return { state: wanted ? 'given' : 'unknown' }
    }
    follow(lock).then(setProof, () => setProof({ state: 'none' }))
    return () => void (wanted = false)
  }, [lock, needed])
  return proof
}

interface ChangeProps {
  action: Action
  onDone(): void
  onClose(): void
}

/** Shows what an action would do. Where it takes a proof that cannot be had here, it shows the command instead. */
export function ChangeDialog({ action, onDone, onClose }: ChangeProps): ReactElement {
  const { ask, say, lock } = useSession()
  const [failures, setFailures] = useState<string[]>([])
  const [working, setWorking] = useState(false)
  const { value: plan, error } = useAnswer('plan', action, 'once', failures.length)
  const proof = useProof(lock, plan?.needsProof ?? false)
  const { label, effect } = say.verbs[action.verb]
  const byCommand = plan?.needsProof && proof.state === 'none'

  function confirm(digest: string, close: () => void): void {
    setWorking(true)
    ask('act', { action, digest })
      .then(onDone)
      .then(close, (cause: unknown) => setFailures([...failures, messageOf(cause)]))
      .finally(() => setWorking(false))
  }

  return (
    <Modal className="so-change" label={label} onClose={onClose}>
      {close => (
        <div className="so-stack">
          <h2>
            {label} {'plugin' in action && <Text code>{action.plugin}</Text>}
          </h2>
          <p>{effect}</p>
          {plan?.contract !== undefined && <Lines>{plan.contract}</Lines>}
          {proof.state === 'awaited' && (
            <>
              <p className="so-note" data-tone="warn">
                {say.change.typeCode}
              </p>
              <output className="so-passcode">{`${proof.code.slice(0, 4)}-${proof.code.slice(4)}`}</output>
            </>
          )}
          {plan && (
            <>
              <p className={byCommand ? 'so-note' : 'so-soft'} data-tone={byCommand ? 'warn' : undefined}>
                {byCommand ? say.change[lock ? 'noTerminal' : 'shared'] : say.change.same}
              </p>
              <Commands commands={plan.commands} />
            </>
          )}
          {!plan && !error && <p className="so-soft">{say.loading}</p>}
          <Failure>{error ?? failures.at(-1)}</Failure>
          <div className="so-row so-end">
            <Button onClick={close}>{byCommand || error ? say.close : say.cancel}</Button>
            {plan && !byCommand && (
              <Button
                look="main"
                disabled={working || (plan.needsProof && proof.state !== 'given')}
                onClick={() => confirm(plan.digest, close)}
              >
                {label}
              </Button>
            )}
          </div>
        </div>
      )}
    </Modal>
  )
}
