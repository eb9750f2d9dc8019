import { type ReactElement, useState } from 'react'
import { printable } from '../../../../evidence/text.ts'
import type { FindingView } from '../../answers.ts'
import { PluginSelect } from '../filters.tsx'
import { ActionButton, DecisionPill } from '../marks.tsx'
import { Empty, Facts, Failure, Pager, Select, Text } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useAnswer, useWording } from '../session.ts'

const PAGE = 20

function FindingCard({ finding, overview, propose }: ViewProps & { finding: FindingView }): ReactElement {
  const say = useWording()
  const words = say.finding
  const { id, plugin, target, evidence } = finding
  const { title, next } = say.rule(finding.rule)
  const owner = overview.plugins.find(each => each.plugin === plugin)
  const gotOut = finding.rule === 'secret-leak' && !finding.enforced
  return (
    <article
      className="so-card so-stack"
      aria-label={printable(`${plugin}: ${title}`)}
      data-rule={printable(finding.rule)}
    >
      <header className="so-row">
        <DecisionPill {...finding} />
        <h3>
          <Text>{title}</Text>
        </h3>
        <span className="so-soft so-push">{say.ago(finding.lastTime)}</span>
      </header>
      <p lang="en">
        <strong>
          <Text>{plugin}</Text>
        </strong>{' '}
        <Text>{evidence.summary}</Text>
      </p>
      <Facts
        rows={[
          [words.target, evidence.destination?.startsWith(target) ? undefined : target],
          [words.secret, evidence.secret],
          [words.source, evidence.source],
          [evidence.secret ? words.destination : words.destinationAlone, evidence.destination],
          [words.encoding, evidence.encoding],
          [words.site, evidence.site],
          [words.scan, evidence.scan],
          [words.seen, words.times(finding.count, say.moment(finding.time))],
          [words.rule, `${finding.rule} · ${id}`],
        ]}
      />
      {!finding.cleared && (
        <footer className="so-row so-next">
          <p>
            <strong>{words.nextStep}</strong> {gotOut && words.rotate} {owner?.quarantined ? words.contained : next}
          </p>
          <div className="so-row">
            {owner?.known && !owner.quarantined && (
              <ActionButton action={{ verb: 'quarantine', plugin }} propose={propose} />
            )}
            {finding.acceptable && <ActionButton action={{ verb: 'accept', finding: id }} propose={propose} />}
            <ActionButton action={{ verb: 'clear', finding: id }} propose={propose} />
          </div>
        </footer>
      )}
    </article>
  )
}

export function Findings(props: ViewProps): ReactElement {
  const { overview, filter, revision, go } = props
  const { plugin } = filter
  const { finding: words, views } = useWording()
  const [{ reviewed, offset }, setPage] = useState({ reviewed: false, offset: 0 })
  const { value, error } = useAnswer('findings', { plugin, reviewed, offset, limit: PAGE }, undefined, revision)
  return (
    <>
      <div className="so-row">
        <Select
          label={views.findings}
          value={reviewed}
          options={[
            [false, words.open],
            [true, words.reviewed],
          ]}
          onChange={next => setPage({ reviewed: next, offset: 0 })}
        />
        <PluginSelect
          plugins={overview.plugins}
          value={plugin}
          onChange={next => {
            setPage({ reviewed, offset: 0 })
            go('findings', { plugin: next })
          }}
        />
      </div>
      <Failure>{error}</Failure>
      {value?.total === 0 && (
        <Empty icon="fine" title={words.none}>
          {words.noneHint}
        </Empty>
      )}
      {value?.findings.map(finding => (
        <FindingCard key={finding.id} {...props} finding={finding} />
      ))}
      <Pager offset={offset} size={PAGE} total={value?.total ?? 0} onChange={at => setPage({ reviewed, offset: at })} />
    </>
  )
}
