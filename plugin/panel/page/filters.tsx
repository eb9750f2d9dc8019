import type { ReactElement } from 'react'
import type { PluginView } from '../answers.ts'
import type { Filter } from '../requests.ts'
import { Button, Select } from './parts.tsx'
import { useWording } from './session.ts'

const HOUR = 3_600_000
const PERIODS = { all: undefined, hour: HOUR, day: 24 * HOUR, week: 7 * 24 * HOUR }

interface Choice<Value> {
  value: Value | undefined
  onChange(value: Value | undefined): void
}

export function PeriodSelect(props: Choice<number>): ReactElement {
  const say = useWording()
  const options = Object.entries(PERIODS).map(([name, ms]) => [ms, say.periods[name as keyof typeof PERIODS]] as const)
  return <Select label={say.filter.period} options={options} {...props} />
}

export function PluginSelect({ plugins, ...props }: Choice<string> & { plugins: PluginView[] }): ReactElement {
  const { filter } = useWording()
  const names = plugins.map(({ plugin }) => [plugin, plugin] as const)
  return <Select label={filter.plugin} options={[[undefined, filter.allPlugins], ...names]} {...props} />
}

export const isFiltered = (filter: Filter): boolean => Object.values(filter).some(value => value !== undefined)

interface FiltersProps {
  plugins: PluginView[]
  filter: Filter
  kinds?: Record<string, string>
  labels: { search: string; marked: string }
  onChange(filter: Filter): void
}

export function Filters({ plugins, filter, kinds, labels, onChange }: FiltersProps): ReactElement {
  const say = useWording()
  const set = (change: Filter): void => onChange({ ...filter, ...change })
  const { since, until } = filter
  return (
    <div className="so-row">
      <input
        className="so-search"
        type="search"
        aria-label={labels.search}
        placeholder={labels.search}
        maxLength={1024}
        value={filter.text ?? ''}
        onChange={({ target }) => set({ text: target.value || undefined })}
      />
      <PluginSelect plugins={plugins} value={filter.plugin} onChange={plugin => set({ plugin })} />
      {kinds && (
        <Select<string | undefined>
          label={say.filter.kind}
          value={filter.kind}
          options={[[undefined, say.filter.allKinds], ...Object.entries(kinds)]}
          onChange={kind => set({ kind })}
        />
      )}
      <label className="so-check">
        <input
          type="checkbox"
          checked={filter.marked ?? false}
          onChange={({ target }) => set({ marked: target.checked || undefined })}
        />
        {labels.marked}
      </label>
      {since !== undefined && until !== undefined && (
        <span className="so-soft">{`${say.minute(since)} – ${say.minute(until)}`}</span>
      )}
      {isFiltered(filter) && (
        <Button look="link" onClick={() => onChange({})}>
          {say.filter.clear}
        </Button>
      )}
    </div>
  )
}
