/** Each plugin on the left, with a line to each host that it contacted. */
import type { ReactElement } from 'react'
import { printable } from '../../../../evidence/text.ts'
import { groupBy } from '../../../../evidence/values.ts'
import type { Flow } from '../../answers.ts'
import { Icon } from '../icon.tsx'
import { Button, Pill, Text, type Tone } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'

const toneOf = ({ blocked, flagged }: Flow): Tone => (blocked ? 'grave' : flagged ? 'warn' : 'plain')

/** The picture is one unit high for each host. A line's width follows its calls, and a blocked one is broken. */
function Wires({ flows }: { flows: Flow[] }): ReactElement {
  const middle = flows.length / 2
  return (
    <svg className="so-wires" viewBox={`0 0 10 ${flows.length}`} preserveAspectRatio="none" aria-hidden>
      {flows.map((flow, at) => (
        <path
          key={flow.host}
          d={`M0 ${middle}C4 ${middle} 3 ${at + 0.5} 7 ${at + 0.5}H10`}
          data-tone={toneOf(flow)}
          strokeWidth={Math.min(6, 1.5 + Math.log10(Math.max(1, flow.calls)))}
          strokeDasharray={flow.blocked ? '5 4' : undefined}
        />
      ))}
    </svg>
  )
}

function Host({ flow, onClick }: { flow: Flow; onClick(): void }): ReactElement {
  const say = useWording()
  const { host, secrets, blocked, flagged, calls } = flow
  return (
    <button type="button" className="so-host" data-tone={toneOf(flow)} onClick={onClick}>
      <span className="so-terminal">{blocked && <Icon name="stop" />}</span>
      <Text code cut>
        {host}
      </Text>
      {secrets.length > 0 && (
        <Pill tone={toneOf(flow)} icon="key">
          <span className="so-unseen">{say.flows.secret}</span>
          <Text cut>{secrets.join(', ')}</Text>
        </Pill>
      )}
      {flagged || blocked ? <Pill tone={toneOf(flow)}>{blocked ? say.blocked : say.flagged}</Pill> : undefined}
      {calls > 0 && <span className="so-soft so-push">{say.calls(calls)}</span>}
    </button>
  )
}

export function FlowPicture({ overview: { flows, moreFlows }, go }: ViewProps): ReactElement {
  const say = useWording()
  return (
    <section className="so-card so-stack" aria-label={say.flows.title}>
      <header className="so-row">
        <h3>{say.flows.title}</h3>
        {moreFlows > 0 && (
          <span className="so-push">
            <Button look="link" onClick={() => go('timeline', { kind: 'net.send' })}>
              {say.flows.more(moreFlows)}
            </Button>
          </span>
        )}
      </header>
      {flows.length === 0 && <p className="so-soft">{say.flows.none}</p>}
      <div>
        {[...groupBy(flows, ({ plugin }) => plugin)].map(([plugin, own]) => (
          <div key={plugin} className="so-flow" role="group" aria-label={printable(plugin)}>
            <span className="so-node">
              <Icon name="plugins" />
              <Text cut>{plugin}</Text>
            </span>
            <Wires flows={own} />
            <div>
              {own.map(flow => (
                <Host key={flow.host} flow={flow} onClick={() => go('timeline', { plugin, text: flow.host })} />
              ))}
            </div>
          </div>
        ))}
      </div>
    </section>
  )
}
