import { type ReactElement, useState } from 'react'
import { messageOf } from '../../../../evidence/words.ts'
import type { Answers } from '../../answers.ts'
import type { Request } from '../../requests.ts'
import { PeriodSelect, PluginSelect } from '../filters.tsx'
import { Button, Commands, Failure } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useSession } from '../session.ts'

type Format = Request<'report'>['format']

const NAMES: Record<Format, string> = {
  html: 'HTML',
  markdown: 'Markdown',
  text: 'Text',
  json: 'JSON',
  csv: 'CSV',
  sarif: 'SARIF',
}

/** As plain bytes, so that no report is ever opened as a page of this origin. */
function save({ name, text }: NonNullable<Answers['report']>): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export function Report({ overview }: ViewProps): ReactElement {
  const { ask, say } = useSession()
  const [request, setRequest] = useState<Request<'report'>>({ format: 'html' })
  const [{ working, failure }, setState] = useState<{ working?: boolean; failure?: string }>({})
  const { format, plugin, lastMs } = request
  const set = (change: Partial<typeof request>): void => setRequest({ ...request, ...change })

  function download(): void {
    setState({ working: true })
    ask('report', request).then(
      file => {
        if (file) save(file)
        setState({ failure: file ? undefined : say.report.tooLarge })
      },
      (error: unknown) => setState({ failure: messageOf(error) }),
    )
  }

  const narrowing = [
    ...(plugin === undefined ? [] : ['--plugin', plugin]),
    ...(lastMs === undefined ? [] : ['--since', `${lastMs / 3_600_000}h`]),
  ]
  return (
    <>
      <p className="so-soft">{say.report.hint}</p>
      <div className="so-formats" role="radiogroup" aria-label={say.report.format}>
        {(Object.keys(NAMES) as Format[]).map(each => (
          <label key={each} className="so-card">
            <input type="radio" name="so-format" checked={each === format} onChange={() => set({ format: each })} />
            <strong>{NAMES[each]}</strong>
            <span className="so-soft">{say.report.formats[each]}</span>
          </label>
        ))}
      </div>
      <div className="so-row">
        <PluginSelect plugins={overview.plugins} value={plugin} onChange={next => set({ plugin: next })} />
        <PeriodSelect value={lastMs} onChange={next => set({ lastMs: next })} />
        <span className="so-push">
          <Button look="main" disabled={working} onClick={download}>
            {working ? say.report.working : say.report.download}
          </Button>
        </span>
      </div>
      <Failure>{failure}</Failure>
      <p className="so-soft">{say.report.command}</p>
      <Commands commands={[['stakeout', 'report', '--format', format, ...narrowing]]} />
    </>
  )
}
