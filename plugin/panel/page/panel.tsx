/** The page itself, the same inside DSH and alone. */
import { Component, type ReactElement, type ReactNode, useState } from 'react'
import type { Overview } from '../answers.ts'
import type { Action, Filter } from '../requests.ts'
import { ChangeDialog } from './change-dialog.tsx'
import { Icon } from './icon.tsx'
import { Failure, Pill } from './parts.tsx'
import { type View, type ViewProps, VIEWS } from './place.ts'
import { useAnswer, useWording } from './session.ts'
import { Cassettes } from './views/cassettes.tsx'
import { Decisions } from './views/decisions.tsx'
import { Findings } from './views/findings.tsx'
import { OverviewView } from './views/overview.tsx'
import { Plugins } from './views/plugins.tsx'
import { Report } from './views/report.tsx'
import { Timeline } from './views/timeline.tsx'

const COMPONENTS: Record<View, (props: ViewProps) => ReactElement> = {
  overview: OverviewView,
  findings: Findings,
  plugins: Plugins,
  timeline: Timeline,
  decisions: Decisions,
  cassettes: Cassettes,
  report: Report,
}

/** A view that throws must not take the other views, or DSH's sidebar, with it. */
class Boundary extends Component<{ instead: ReactNode; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false }

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true }
  }

  override render(): ReactNode {
    return this.state.failed ? this.props.instead : this.props.children
  }
}

function Watch({ status, progress }: Overview): ReactElement {
  const say = useWording()
  return (
    <>
      {progress < 1 && <span className="so-soft">{say.reading(Math.floor(progress * 100))}</span>}
      {status?.time !== undefined && <span className="so-soft">{say.headline.lastRun(say.ago(status.time))}</span>}
      {status && (
        <>
          <Pill tone={status.mode === 'protect' ? 'fine' : 'warn'}>
            {say.labelled(say.mode, say.modes[status.mode])}
          </Pill>
          <Pill tone={status.coverage === 'full' ? 'fine' : 'warn'}>
            {say.labelled(say.coverage, say.coverages[status.coverage])}
          </Pill>
        </>
      )}
    </>
  )
}

/** `corner` is the frame's own control, such as the button that closes it. */
export function Panel({ corner }: { corner?: ReactNode }): ReactElement {
  const say = useWording()
  const [{ view, filter }, setPlace] = useState<{ view: View; filter: Filter }>({ view: 'overview', filter: {} })
  const [proposed, propose] = useState<Action>()
  const [revision, setRevision] = useState(0)
  const { value: overview, error } = useAnswer('overview', {}, undefined, revision)
  const go = (next: View, narrowed: Filter = {}): void => setPlace({ view: next, filter: narrowed })
  const Shown = COMPONENTS[view]
  return (
    <div className="so-theme so-frame" lang={say.language === 'zh' ? 'zh-CN' : 'en'}>
      <div className="so-panel">
        <nav aria-label="Stakeout">
          <h1>Stakeout</h1>
          {VIEWS.map(each => (
            <button key={each} type="button" aria-current={each === view && 'page'} onClick={() => go(each)}>
              <Icon name={each} />
              {say.views[each]}
              {each === 'findings' && !!overview?.open && <span className="so-count">{say.number(overview.open)}</span>}
            </button>
          ))}
        </nav>
        <div className="so-main">
          <header className="so-row">
            <h2>{say.views[view]}</h2>
            {overview && <Watch {...overview} />}
            {corner}
          </header>
          <div key={view} className="so-view so-stack" role="region" aria-label={say.views[view]}>
            <Failure>{error && `${say.failed} ${error}`}</Failure>
            {!overview && !error && <p className="so-soft">{say.loading}</p>}
            <Boundary instead={<Failure>{say.crashed}</Failure>}>
              {overview && <Shown {...{ overview, filter, revision, go, propose }} />}
            </Boundary>
          </div>
        </div>
      </div>
      {proposed && (
        <ChangeDialog action={proposed} onDone={() => setRevision(revision + 1)} onClose={() => propose(undefined)} />
      )}
    </div>
  )
}
