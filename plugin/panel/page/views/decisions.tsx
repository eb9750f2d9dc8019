import type { ReactElement, ReactNode } from 'react'
import type { DecisionLine } from '../../../../evidence/journal/records.ts'
import { Filters } from '../filters.tsx'
import { LongList } from '../long-list.tsx'
import { DecisionPill } from '../marks.tsx'
import { Facts, Pill, Text } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'

function Outcome({ decision, enforced, phase, approval }: DecisionLine): ReactElement {
  const { tool } = useWording()
  if (approval) {
    const ignored = approval.outcome === 'allowed-once' && !approval.honoured
    const words = ignored ? tool.ignored : tool.outcomes[approval.outcome]
    return <Pill tone={approval.honoured ? 'warn' : 'grave'}>{words}</Pill>
  }
  if (phase === 'result' && enforced) return <Pill tone="grave">{tool.withheld}</Pill>
  return <DecisionPill decision={decision} enforced={enforced} />
}

const cut = (text: string, code = false): ReactNode => (
  <Text cut code={code}>
    {text}
  </Text>
)

export function Decisions({ overview, filter, go }: ViewProps): ReactElement {
  const say = useWording()
  const { tool } = say
  return (
    <>
      <Filters plugins={overview.plugins} filter={filter} labels={tool} onChange={next => go('decisions', next)} />
      <LongList
        endpoint="decisions"
        filter={filter}
        label={say.views.decisions}
        columns={[say.list.time, tool.tool, tool.owner, tool.decision, tool.rules]}
        count={tool.count}
        cells={line => [
          say.moment(line.time),
          <>
            {cut(line.tool, true)}
            {line.phase === 'result' && <span className="so-soft">{tool.result}</span>}
          </>,
          cut(line.owner),
          <Outcome key="outcome" {...line} />,
          cut(line.rules.join(', '), true),
        ]}
        details={({ reason, rules, approval, session, callId, mode }) => (
          <Facts
            rows={[
              [tool.reason, reason],
              [tool.rules, rules.join(', ')],
              [
                tool.approval,
                approval &&
                  tool.outcomes[approval.outcome] + (approval.outcome === 'unavailable' ? '' : ` (${approval.by})`),
              ],
              [tool.session, [session ?? [], callId].flat().join(' · ')],
              [say.mode, say.modes[mode]],
            ]}
          />
        )}
      />
    </>
  )
}
