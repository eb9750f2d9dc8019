import { type ReactElement, useState } from 'react'
import type { ExchangeView } from '../../../../replay/display.ts'
import { Commands, Empty, Failure, Lines, Pager, Pill, Select, Text } from '../parts.tsx'
import { useAnswer, useWording } from '../session.ts'

const PAGE = 50
const POLL_MS = 5000

function Exchange(exchange: ExchangeView): ReactElement {
  const { method, name, outcome, durationMs, params, answer, messages, messageCount } = exchange
  const { cassette } = useWording()
  const bodies = [
    [cassette.request, params],
    ...messages.map(message => [message.method ?? message.from, message.body]),
    ...(answer === undefined ? [] : [[cassette.answer, answer]]),
  ] as [string, string][]
  return (
    <details className="so-exchange">
      <summary>
        <Text code cut>
          {name ? `${method} ${name}` : method}
        </Text>
        <span className="so-soft so-push">{durationMs !== undefined && `${durationMs} ms`}</span>
        <Pill tone={outcome === 'error' || outcome === 'unanswered' ? 'warn' : 'plain'}>
          {cassette.outcomes[outcome]}
        </Pill>
      </summary>
      {bodies.map(([label, body], at) => (
        <div key={at}>
          <p className="so-soft">
            <Text>{label}</Text>
          </p>
          <Lines>{body}</Lines>
        </div>
      ))}
      {messageCount > messages.length && <div className="so-soft">{cassette.more(messageCount - messages.length)}</div>}
    </details>
  )
}

function Cassette({ id, modified }: { id: string; modified: number }): ReactElement {
  const { cassette: words, space } = useWording()
  const [offset, setOffset] = useState(0)
  const { value, error } = useAnswer('cassette', { id, offset, limit: PAGE }, 'once', modified)
  if (!value) return <Failure>{error}</Failure>
  const damaged = value.problems.filter(({ kind }) => kind === 'damaged').length
  const unlisted = value.problemCount - value.problems.length
  const notes = [...(value.cutOff ? [words.cutOff] : []), ...(damaged > 0 ? [words.problems(damaged + unlisted)] : [])]
  return (
    <section className="so-card so-stack">
      <header className="so-row">
        <h3>{words.exchanges(value.total)}</h3>
        <span className="so-soft so-push">{words.redacted}</span>
      </header>
      <p className="so-soft">
        <Text code>{value.url ?? value.command?.join(' ') ?? ''}</Text>
      </p>
      {notes.length > 0 && (
        <p className="so-note" data-tone="warn">
          {notes.join(space)}
        </p>
      )}
      <Failure>{error}</Failure>
      <div>
        {value.exchanges.map(exchange => (
          <Exchange key={exchange.line} {...exchange} />
        ))}
      </div>
      <Pager offset={offset} size={PAGE} total={value.total} onChange={setOffset} />
    </section>
  )
}

export function Cassettes(): ReactElement {
  const say = useWording()
  const { value: files, error } = useAnswer('cassettes', {}, POLL_MS)
  const [chosen, setChosen] = useState<string>()
  if (!files) return <Failure>{error}</Failure>
  const file = files.find(({ id }) => id === chosen) ?? files[0]
  if (!file) {
    return (
      <Empty icon="cassettes" title={say.cassette.none}>
        {say.cassette.noneHint}
        <Commands commands={[['stakeout', 'mcp', 'record', 'NAME', '--', 'SERVER']]} />
      </Empty>
    )
  }
  return (
    <>
      <div className="so-row">
        <Select
          label={say.views.cassettes}
          value={file.id}
          options={files.map(({ id, name }) => [id, name])}
          onChange={setChosen}
        />
        <span className="so-soft">{say.minute(file.modified)}</span>
      </div>
      <Cassette key={file.id} {...file} />
    </>
  )
}
