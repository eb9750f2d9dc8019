import { type ReactElement, useState } from 'react'
import { printable } from '../../../../evidence/text.ts'
import type { CapabilityRow, PluginView } from '../../answers.ts'
import type { Action } from '../../requests.ts'
import { PluginSelect } from '../filters.tsx'
import { Icon } from '../icon.tsx'
import { ActionButton, LevelPill } from '../marks.tsx'
import { Button, Empty, Failure, Pager, Text } from '../parts.tsx'
import type { ViewProps } from '../place.ts'
import { useWording } from '../session.ts'

const MOST_LISTED = 5
const PAGE = 20

function Answer({ yes }: { yes: boolean | undefined }): ReactElement {
  const { plugin } = useWording()
  if (!yes) return <span className="so-soft">{yes === false ? plugin.no : plugin.unknown}</span>
  return (
    <span className="so-yes">
      <Icon name="check" />
      {plugin.yes}
    </span>
  )
}

function Targets({
  items,
  more,
  suspect,
}: {
  items: readonly string[]
  more?: boolean
  suspect?: string[]
}): ReactElement {
  return (
    <ul className="so-targets">
      {items.slice(0, MOST_LISTED).map((item, at) => (
        <li key={at} data-tone={suspect?.includes(item) ? 'warn' : undefined}>
          {suspect?.includes(item) && <Icon name="findings" />}
          <Text code cut>
            {item}
          </Text>
        </li>
      ))}
      {(more || items.length > MOST_LISTED) && <li className="so-soft">…</li>}
    </ul>
  )
}

function Capabilities({ capabilities, suspect }: PluginView): ReactElement {
  const say = useWording()
  const isLimited = capabilities.some(({ allowed }) => allowed)
  const allowedCell = ({ allowed }: CapabilityRow): ReactElement | undefined =>
    allowed &&
    (allowed === 'any' || allowed.length === 0 ? <Answer yes={allowed === 'any'} /> : <Targets items={allowed} />)
  return (
    <table className="so-table">
      <thead>
        <tr>
          <th className="so-col-name">{say.plugin.capability}</th>
          <th className="so-col-can">{say.plugin.can}</th>
          {isLimited && <th className="so-col-allowed">{say.plugin.allowed}</th>}
          <th className="so-col-can">{say.plugin.did}</th>
          <th>{say.list.target}</th>
        </tr>
      </thead>
      <tbody>
        {capabilities.map(row => (
          <tr key={row.capability}>
            <th scope="row">{say.capabilities[row.capability]}</th>
            <td data-label={say.plugin.can}>
              <Answer yes={row.can} />
            </td>
            {isLimited && <td data-label={say.plugin.allowed}>{allowedCell(row)}</td>}
            <td data-label={say.plugin.did}>
              {row.did ? (
                say.calls(row.did.calls)
              ) : (
                <span className="so-soft">{say.plugin[row.watched ? 'unseen' : 'unwatched']}</span>
              )}
            </td>
            <td>{row.did && <Targets items={row.did.targets} more={row.did.more} suspect={suspect} />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

function actionsFor({ plugin, known, quarantined, contract, calls, level }: PluginView): Action[] {
  const runs = known && !quarantined
  const offered = {
    clearAll: level !== 'quiet',
    adopt: runs && calls > 0,
    enforce: runs && (contract === 'adopted' || contract === 'declared'),
    relax: known && contract === 'enforced',
    quarantine: runs,
    lift: quarantined,
  }
  return (Object.keys(offered) as (keyof typeof offered)[])
    .filter(verb => offered[verb])
    .map(verb => ({ verb, plugin }))
}

function PluginCard({ view, go, propose }: ViewProps & { view: PluginView }): ReactElement {
  const say = useWording()
  const { plugin, version, quarantined, why, open } = view
  const notes = [
    ...(quarantined?.by && quarantined.time
      ? [say.plugin.quarantinedBy[quarantined.by](say.minute(quarantined.time))]
      : []),
    ...(quarantined ? [] : why.map(({ code, text }) => say.why[code] ?? printable(text))),
    ...(view.blindSpot ? [say.plugin.blindSpot] : []),
    ...(view.shed > 0 ? [say.plugin.shed(view.shed)] : []),
    ...(view.calls === 0 ? [say.plugin.idle] : []),
  ]
  return (
    <article className="so-card so-stack" aria-label={printable(plugin)}>
      <header className="so-row">
        <h3>
          <Text>{plugin}</Text>
        </h3>
        {version && (
          <span className="so-soft so-version">
            <Text cut>{version}</Text>
          </span>
        )}
        <LevelPill {...view} />
        <span className="so-soft so-push">{say.contracts[view.contract]}</span>
      </header>
      {notes.length > 0 && <p className="so-soft">{notes.join(say.space)}</p>}
      <Failure>{view.problem}</Failure>
      {view.capabilities.length > 0 && <Capabilities {...view} />}
      {view.suspicions.length > 0 && (
        <details open={why.some(({ code }) => code === 'block-verdict')}>
          <summary className="so-soft">{say.plugin.suspicions}</summary>
          <ul className="so-suspicions" lang="en">
            {view.suspicions.map(({ file, line, message }, at) => (
              <li key={at}>
                <Text code>{`${file}:${line}`}</Text> <Text>{message}</Text>
              </li>
            ))}
          </ul>
        </details>
      )}
      <footer className="so-row">
        {open > 0 && (
          <Button look="link" onClick={() => go('findings', { plugin })}>
            {say.plugin.findings(open)}
          </Button>
        )}
        {view.calls > 0 && (
          <Button look="link" onClick={() => go('timeline', { plugin })}>
            {say.views.timeline}
          </Button>
        )}
        <div className="so-row so-push">
          {actionsFor(view).map(action => (
            <ActionButton key={action.verb} action={action} propose={propose} />
          ))}
        </div>
      </footer>
    </article>
  )
}

export function Plugins(props: ViewProps): ReactElement {
  const { overview, filter, go } = props
  const say = useWording()
  const [page, setPage] = useState(0)
  const chosen = overview.plugins.filter(({ plugin }) => (filter.plugin ?? plugin) === plugin)
  const offset = page < chosen.length ? page : 0
  if (overview.plugins.length === 0) {
    return (
      <Empty icon="plugins" title={say.plugin.none}>
        {say.plugin.noneHint}
      </Empty>
    )
  }
  return (
    <>
      <div className="so-row">
        <PluginSelect plugins={overview.plugins} value={filter.plugin} onChange={plugin => go('plugins', { plugin })} />
      </div>
      {chosen.slice(offset, offset + PAGE).map(view => (
        <PluginCard key={view.plugin} {...props} view={view} />
      ))}
      <Pager offset={offset} size={PAGE} total={chosen.length} onChange={setPage} />
    </>
  )
}
