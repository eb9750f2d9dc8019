import { type KeyboardEvent, type ReactElement, useState } from 'react'
import type { Activity } from '../../answers.ts'
import { PeriodSelect } from '../filters.tsx'
import type { ViewProps } from '../place.ts'
import { useAnswer, useWording } from '../session.ts'

const POLL_MS = 3000

/** The bars are one stop for the Tab key, and the arrow keys move among them. */
function moveFocus({ key, currentTarget, target }: KeyboardEvent): void {
  const bars = [...currentTarget.querySelectorAll('button')]
  const step = key === 'ArrowLeft' ? -1 : key === 'ArrowRight' ? 1 : 0
  bars[bars.indexOf(target as HTMLButtonElement) + step]?.focus()
}

function Bars({ activity: { start, step, buckets }, go }: ViewProps & { activity: Activity }): ReactElement {
  const say = useWording()
  const most = Math.max(...buckets.map(({ calls }) => calls))
  const last = buckets.findLastIndex(({ calls }) => calls > 0)
  if (last < 0) return <p className="so-soft">{say.activity.none}</p>
  return (
    <>
      <div className="so-bars" onKeyDown={moveFocus}>
        <span className="so-soft so-scale">{say.calls(most)}</span>
        {buckets.map(({ calls, flagged, blocked }, at) => {
          const since = start + at * step
          if (calls + blocked === 0) return <span key={since} />
          const marks = Object.entries({ [say.blocked]: blocked, [say.flagged]: flagged }).filter(([, n]) => n > 0)
          const label = [say.minute(since), say.calls(calls), ...marks.map(mark => mark.join(' '))].join(' · ')
          return (
            <button
              key={since}
              type="button"
              title={label}
              aria-label={label}
              tabIndex={at === last ? 0 : -1}
              onClick={() => go('timeline', { since: Math.max(0, since), until: since + step })}
            >
              {/* One block among thousands of calls would not show as a share of the bar. */}
              {marks.length > 0 && <i className="so-dot" data-tone={blocked > 0 ? 'grave' : 'warn'} />}
              <b style={{ height: `${(calls / most) * 100}%` }} />
            </button>
          )
        })}
      </div>
      <div className="so-row so-soft so-axis">
        <span>{say.minute(start)}</span>
        <span className="so-row">
          <i className="so-dot" data-tone="grave" /> {say.blocked}
          <i className="so-dot" data-tone="warn" /> {say.flagged}
        </span>
        <span>{say.minute(start + buckets.length * step)}</span>
      </div>
    </>
  )
}

export function ActivityChart(props: ViewProps): ReactElement {
  const say = useWording()
  const [lastMs, setLastMs] = useState<number>()
  const { value } = useAnswer('activity', { lastMs }, POLL_MS, props.overview.progress === 1 ? 1 : 0)
  return (
    <section className="so-card so-stack" aria-label={say.activity.title}>
      <header className="so-row">
        <h3>{say.activity.title}</h3>
        <span className="so-push">
          <PeriodSelect value={lastMs} onChange={setLastMs} />
        </span>
      </header>
      {value && <Bars {...props} activity={value} />}
    </section>
  )
}
