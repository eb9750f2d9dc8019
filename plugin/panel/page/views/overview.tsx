import type { ReactElement } from 'react'
import { LevelPill } from '../marks.tsx'
import { Button, Text } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'
import { ActivityChart } from './activity-chart.tsx'
import { FlowPicture } from './flow-picture.tsx'
import { Headline } from './headline.tsx'

const MOST_LISTED = 4

function Roster({ overview: { plugins }, go }: ViewProps): ReactElement {
  const say = useWording()
  return (
    <section className="so-card so-stack" aria-label={say.views.plugins}>
      <header className="so-row">
        <h3>{say.views.plugins}</h3>
        {plugins.length > MOST_LISTED && (
          <span className="so-push">
            <Button look="link" onClick={() => go('plugins')}>
              {say.plugin.all(plugins.length)}
            </Button>
          </span>
        )}
      </header>
      {plugins.length === 0 && <p className="so-soft">{say.plugin.noneHint}</p>}
      <div>
        {plugins.slice(0, MOST_LISTED).map(view => {
          const { plugin, worst, level, calls } = view
          const gist = worst ? say.rule(worst.rule).title : level === 'held' ? say.plugin.harmful : say.calls(calls)
          return (
            <button key={plugin} type="button" className="so-member" onClick={() => go('plugins', { plugin })}>
              <span>
                <Text cut>{plugin}</Text>
                <span className="so-soft">
                  <Text cut>{gist}</Text>
                </span>
              </span>
              <LevelPill {...view} />
            </button>
          )
        })}
      </div>
    </section>
  )
}

export function OverviewView(props: ViewProps): ReactElement {
  return (
    <>
      <Headline {...props} />
      <div className="so-pair">
        <Roster {...props} />
        <ActivityChart {...props} />
      </div>
      <FlowPicture {...props} />
    </>
  )
}
