/** The one sentence that says whether anything needs the person. */
import type { ReactElement } from 'react'
import type { Overview } from '../../answers.ts'
import { Icon } from '../icon.tsx'
import { Button, Commands, Text, type Tone } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'
import type { Wording } from '../words/wording.ts'

function verdictOf(overview: Overview, { headline }: Wording): [Tone, title: string, detail?: string] {
  const { status, plugins, open, blocked, failure } = overview
  const needy = plugins.filter(({ level, quarantined }) => level !== 'quiet' && !quarantined)
  const tally = [...(open > 0 ? [headline.open(open)] : []), ...(blocked > 0 ? [headline.blocked(blocked)] : [])]
  if (needy.length > 0) {
    const tone = needy.some(({ level }) => level === 'held') ? 'grave' : 'warn'
    return [tone, headline.attention(needy.length), tally.join(' · ')]
  }
  if (open > 0) return ['warn', headline.open(open), headline.contained]
  if (!status) return ['plain', headline.empty]
  if (status.mode === 'off') return ['warn', headline.off]
  const isWhole = status.mode === 'protect' && status.coverage === 'full' && status.troubles.length === 0 && !failure
  return isWhole
    ? ['fine', headline.fine, plugins.length > 0 ? headline.watching(plugins.length) : headline.alone]
    : ['warn', headline.gaps]
}

export function Headline({ overview, go }: ViewProps): ReactElement {
  const say = useWording()
  const { status, open, failure, skipped } = overview
  const [tone, title, detail] = verdictOf(overview, say)
  const quarantined = overview.plugins.filter(each => each.quarantined).map(({ plugin }) => plugin)
  const notes = [
    ...(quarantined.length > 0 ? [say.labelled(say.levels.quarantined, quarantined.join(', '))] : []),
    ...(status?.mode === 'off' ? [say.headline.offHint] : []),
    ...(status?.mode === 'observe' ? [say.headline.observeHint] : []),
    ...(status?.troubles ?? []),
    ...(failure ? [failure] : []),
    ...(skipped > 0 ? [say.skipped(skipped)] : []),
  ]
  const needsLauncher = !status || status.coverage === 'partial'
  return (
    <section className="so-headline so-stack" data-tone={tone}>
      <div className="so-row">
        <Icon name={tone === 'fine' ? 'fine' : tone === 'plain' ? 'shield' : 'alarm'} />
        <div role="status">
          <h3>{title}</h3>
          {detail && <p>{detail}</p>}
        </div>
        {open > 0 && (
          <Button look="main" onClick={() => go('findings')}>
            {say.headline.review}
          </Button>
        )}
      </div>
      {notes.length > 0 && (
        <ul>
          {notes.map(note => (
            <li key={note}>
              <Text>{note}</Text>
            </li>
          ))}
        </ul>
      )}
      {needsLauncher && (
        <>
          <p>{say.headline.start}</p>
          <Commands commands={[['stakeout', 'run', '--', 'dsh', '--profile', status?.profile ?? 'web']]} />
        </>
      )}
    </section>
  )
}
