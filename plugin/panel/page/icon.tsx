import type { ReactElement } from 'react'

const SHIELD = 'M8 1.5 13.5 3.4V8c0 3.1-2.2 5.4-5.5 6.5C4.7 13.4 2.5 11.1 2.5 8V3.4Z'
const RING = 'M14.2 8A6.2 6.2 0 1 1 1.8 8a6.2 6.2 0 0 1 12.4 0Z'

const PATHS = {
  shield: `${SHIELD}M9.7 7.6a1.7 1.7 0 1 1-3.4 0 1.7 1.7 0 0 1 3.4 0Z`,
  fine: `${SHIELD}M5.6 7.9l1.7 1.7 3.1-3.3`,
  alarm: `${SHIELD}M8 5v3.2M8 10.6v.1`,
  overview: 'M2 2h5v6H2ZM9.5 2H14v3.5H9.5ZM9.5 8H14v6H9.5ZM2 10.5h5V14H2Z',
  findings: 'M3.5 14.5V2M3.5 2.5H13l-2 3.2L13 9H3.5',
  plugins: 'M5.7 1.5v3M10.3 1.5v3M3.5 4.5h9V7a4.5 4.5 0 0 1-9 0ZM8 11.5v3',
  timeline: `${RING}M8 4.6V8l2.3 1.5`,
  decisions: 'M1.8 2.7h12.4v10.6H1.8ZM4.5 6l2 2-2 2M8.5 10.2h3',
  cassettes:
    'M1.5 3.2h13v9.6h-13ZM6.3 8a1.3 1.3 0 1 1-2.6 0 1.3 1.3 0 0 1 2.6 0ZM12.3 8a1.3 1.3 0 1 1-2.6 0 1.3 1.3 0 0 1 2.6 0ZM5 9.3h6',
  report: 'M8 2v8M4.8 7 8 10.2 11.2 7M2.5 11v2.7h11V11',
  key: 'M8 10.7a2.9 2.9 0 1 1-5.8 0 2.9 2.9 0 0 1 5.8 0ZM7.2 8.6 13.2 2.6M11 4.8l2 2',
  stop: `${RING}M3.7 12.3l8.6-8.6`,
  check: 'M3 8.5l3.2 3.2L13 4.7',
  close: 'M3.5 3.5l9 9M12.5 3.5l-9 9',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): ReactElement {
  return (
    <svg className="so-icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  )
}
