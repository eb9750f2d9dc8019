/** A live list of any length, of which only the rows in view are fetched and drawn. */
import { type KeyboardEvent, type ReactElement, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react'
import type { Answers } from '../answers.ts'
import type { Filter } from '../requests.ts'
import { isFiltered } from './filters.tsx'
import { Button, Empty, Failure } from './parts.tsx'
import { useAnswer, useWording } from './session.ts'

const ROW_PX = 32
/** In a list that is narrower than this, a row takes two lines. */
const NARROW_PX = 520
const TALL_ROW_PX = 52
/** Browsers cap an element's height, some at 17 million pixels. A longer list scrolls more than a row for each row's height. */
const MOST_PX = 8_000_000
const FETCHED = 200
const FETCH_STEP = 50
const POLL_MS = 1000

type Listed = 'events' | 'decisions'
type LineIn<E extends Listed> = NonNullable<Answers[E]['rows'][number]>

interface LongListProps<E extends Listed> {
  endpoint: E
  filter: Filter
  label: string
  columns: string[]
  count(total: number): string
  cells(line: LineIn<E>): ReactNode[]
  details(line: LineIn<E>): ReactNode
}

const within = (value: number, most: number): number => Math.max(0, Math.min(value, most))

export function LongList<E extends Listed>(props: LongListProps<E>): ReactElement {
  const { endpoint, filter, label, columns, count, cells, details } = props
  const say = useWording()
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const [{ width, height }, setSize] = useState({ width: Infinity, height: 0 })
  const [scrolled, setScrolled] = useState(0)
  const [total, setTotal] = useState(0)
  const [chosen, setChosen] = useState<number>()
  /** The chosen line stays at hand when it is scrolled out of those fetched. */
  const [detailed, setDetailed] = useState<LineIn<E>>()
  /** Set while the person looks at something, so that new rows do not move it. */
  const [upTo, setUpTo] = useState<number>()

  const isNarrow = width < NARROW_PX
  const rowPx = isNarrow ? TALL_ROW_PX : ROW_PX
  const inView = height / rowPx
  const lastTop = Math.max(0, total - inView)
  const range = Math.max(1, Math.min(total * rowPx, MOST_PX) - height)
  /** The row at the top, with its fraction. The browser rounds the end of the range. */
  const top = scrolled > range - 1 ? lastTop : (Math.max(0, scrolled) / range) * lastTop

  const offset = Math.max(0, (Math.floor(top / FETCH_STEP) - 1) * FETCH_STEP)
  const { value, error } = useAnswer<Listed>(endpoint, { filter, offset, limit: FETCHED, upTo }, POLL_MS)
  if (value && value.total !== total) setTotal(value.total)
  const lineAt = (row: number): LineIn<E> | undefined => (value?.rows[row - value.offset] as LineIn<E>) ?? undefined

  function resume(): void {
    scroller.current?.scrollTo(0, 0)
    setScrolled(0)
    setChosen(undefined)
    setUpTo(undefined)
  }

  const asked = JSON.stringify(filter)
  useLayoutEffect(resume, [asked])
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect))
    observer.observe(scroller.current as Element)
    return () => observer.disconnect()
  }, [])

  function onScroll(scrollTop: number): void {
    setScrolled(scrollTop)
    setUpTo(scrollTop > 0 || chosen !== undefined ? (upTo ?? value?.latest) : undefined)
  }

  function choose(row: number): void {
    setChosen(row)
    setUpTo(upTo ?? value?.latest)
  }

  // Also when the details open, and leave the list less room.
  useLayoutEffect(() => {
    if (chosen === undefined) return
    const wanted = Math.min(chosen, Math.max(top, chosen + 1 - inView))
    if (wanted !== top) scroller.current?.scrollTo(0, (wanted / lastTop) * range)
  }, [chosen, height])

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(inView)
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: total, Home: -total }
    const step = steps[event.key as keyof typeof steps] as number | undefined
    if (step === undefined || total === 0) return
    event.preventDefault()
    choose(within((chosen ?? Math.ceil(top) - 1) + step, total - 1))
  }

  const first = Math.floor(top)
  const rows = Array.from({ length: within(total - first, Math.ceil(inView) + 1) }, (_, at) => first + at)
  const picked = chosen === undefined ? undefined : lineAt(chosen)
  if (picked && picked !== detailed) setDetailed(picked)
  return (
    <div className="so-list" data-of={endpoint} data-narrow={isNarrow}>
      <div className="so-row so-list-state">
        <strong>{count(total)}</strong>
        <span className="so-live" data-tone={upTo === undefined ? 'fine' : 'plain'}>
          {upTo === undefined ? say.list.live : say.list.paused}
        </span>
        {upTo !== undefined && (
          <Button look="link" onClick={resume}>
            {say.list.resume(value?.newer ?? 0)}
          </Button>
        )}
      </div>
      <Failure>{error}</Failure>
      <div className="so-line so-list-head" aria-hidden>
        {columns.map(column => (
          <span key={column}>{column}</span>
        ))}
      </div>
      {value && total === 0 && <Empty icon="timeline" title={isFiltered(filter) ? say.list.noMatch : say.list.none} />}
      <div
        ref={scroller}
        className="so-scroller"
        role="listbox"
        aria-label={label}
        aria-activedescendant={picked ? `${id}-${chosen}` : undefined}
        tabIndex={0}
        onScroll={({ currentTarget }) => onScroll(currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: Math.min(total * rowPx, MOST_PX) }}>
          <div className="so-window" style={{ height }}>
            <div style={{ marginTop: (first - top) * rowPx }} />
            {rows.map(row => {
              const line = lineAt(row)
              return (
                <div
                  key={row}
                  id={`${id}-${row}`}
                  className="so-line"
                  style={{ height: rowPx }}
                  role="option"
                  aria-selected={row === chosen}
                  aria-posinset={row + 1}
                  aria-setsize={total}
                  aria-busy={!line}
                  onClick={() => choose(row)}
                >
                  {line && cells(line).map((cell, at) => <span key={at}>{cell}</span>)}
                </div>
              )
            })}
          </div>
        </div>
      </div>
      {chosen !== undefined && (
        <div className="so-details" tabIndex={0}>
          {detailed && details(detailed)}
        </div>
      )}
    </div>
  )
}
