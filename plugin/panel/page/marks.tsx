/** How a finding's and a plugin's state look. Each has words, so colour is never the only sign. */
import type { ReactElement } from 'react'
import type { Finding } from '../../../evidence/journal/records.ts'
import type { PluginView } from '../answers.ts'
import type { Action } from '../requests.ts'
import { Button, Pill, type Tone } from './parts.tsx'
import { useWording } from './session.ts'

const LEVEL_TONES: Record<PluginView['level'], Tone> = { held: 'grave', review: 'warn', quiet: 'fine' }
const DECISION_TONES: Record<Finding['decision'], Tone> = {
  allow: 'plain',
  warn: 'warn',
  require_approval: 'warn',
  block: 'grave',
}

export function DecisionPill({ decision, enforced }: Pick<Finding, 'decision' | 'enforced'>): ReactElement {
  const say = useWording()
  const blocked = enforced && decision === 'block'
  return (
    <Pill tone={DECISION_TONES[decision]} icon={blocked ? 'stop' : undefined}>
      {blocked ? say.blocked : say.decisions[decision]}
    </Pill>
  )
}

export function LevelPill({ level, quarantined }: PluginView): ReactElement {
  const { levels } = useWording()
  if (!quarantined) return <Pill tone={LEVEL_TONES[level]}>{levels[level]}</Pill>
  return (
    <Pill tone="plain" icon="stop">
      {levels.quarantined}
    </Pill>
  )
}

export function ActionButton({ action, propose }: { action: Action; propose(action: Action): void }): ReactElement {
  return (
    <Button look={action.verb === 'quarantine' ? 'danger' : undefined} onClick={() => propose(action)}>
      {useWording().verbs[action.verb].label}
    </Button>
  )
}
