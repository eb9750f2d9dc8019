import type { ReactElement, ReactNode } from 'react'
import type { EventLine } from '../../../../evidence/journal/records.ts'
import { Filters } from '../filters.tsx'
import { LongList } from '../long-list.tsx'
import { Facts, Pill, Text } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'

const targetOf = ({ target, port }: EventLine): string => (port ? `${target}:${port}` : target)

export function Timeline({ overview, filter, go }: ViewProps): ReactElement {
  const say = useWording()
  const { list } = say

  const cells = (line: EventLine): ReactNode[] => [
    say.moment(line.time),
    <Text key="plugin" cut>
      {line.plugin}
    </Text>,
    say.kinds[line.kind],
    <>
      {(line.blocked || line.flagged) && (
        <Pill tone={line.blocked ? 'grave' : 'warn'}>{line.blocked ? say.blocked : say.flagged}</Pill>
      )}
      <Text code cut>
        {targetOf(line)}
      </Text>
    </>,
    say.number(line.count),
  ]

  return (
    <>
      <Filters
        plugins={overview.plugins}
        filter={filter}
        kinds={say.kinds}
        labels={say.filter}
        onChange={next => go('timeline', next)}
      />
      <LongList
        endpoint="events"
        filter={filter}
        label={say.views.timeline}
        columns={[list.time, say.filter.plugin, say.filter.kind, list.target, list.count]}
        count={list.events}
        cells={cells}
        details={line => (
          <Facts
            rows={[
              [list.target, targetOf(line)],
              [say.filter.plugin, line.plugin],
              [list.api, line.op],
              [list.run, line.run],
            ]}
          />
        )}
      />
    </>
  )
}
