import type { Overview } from '../answers.ts'
import type { Action, Filter } from '../requests.ts'

export const VIEWS = ['overview', 'findings', 'plugins', 'timeline', 'decisions', 'cassettes', 'report'] as const

export type View = (typeof VIEWS)[number]

export interface ViewProps {
  overview: Overview
  filter: Filter
  /** Rises with each change that was made from the page. */
  revision: number
  go(view: View, filter?: Filter): void
  /** Shows what an action would do, and lets the person confirm it. */
  propose(action: Action): void
}
