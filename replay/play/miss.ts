import type { MISS_REASONS } from '../../evidence/journal/cassette-line.ts'
import { clip, plural } from '../../evidence/text.ts'

export interface Miss {
  reason: (typeof MISS_REASONS)[number]
  /** The method, and the tool or prompt. */
  title: string
  nearest?: { line: number; title: string }
  /** Where the request, or the client's reply, differs from the nearest recording. Values are never quoted. */
  paths?: string[]
  /** How many answers were recorded. */
  recorded?: number
}

const SHOWN_PATHS = 5

function listed(paths: string[] = []): string {
  const shown = paths.slice(0, SHOWN_PATHS).map(path => clip(path, 200) || 'the top level')
  return shown.join(', ') + (paths.length > SHOWN_PATHS ? ' and more' : '')
}

export function explainMiss({ reason, nearest, paths, recorded = 0, ...miss }: Miss): string {
  const title = clip(miss.title, 200)
  const line = `line ${nearest?.line}`
  switch (reason) {
    case 'unrecorded':
      return `The cassette has no ${title}.${nearest ? ` The nearest recording is ${clip(nearest.title, 200)}, on ${line}.` : ''} Record it first.`
    case 'different':
      return `${title} differs from the nearest recording, on ${line}, at ${listed(paths)}. Use --ignore, or record again.`
    case 'used-up':
      return `${title} was recorded ${plural(recorded, 'time')}, last on ${line}, and is used up. Use --allow-repeats, or record again.`
    case 'unanswered':
      return `${title} is recorded on ${line}, but the cassette is cut off or damaged before its answer. Record again.`
    case 'cursor-loop':
      return `${title} repeats the cursor of ${line}, so the list would never end.`
    case 'reply':
      return `During ${title}, the client's reply to the server differs from ${line} at ${listed(paths)}. Use --ignore, or record again.`
    case 'unreadable':
      return `${title} is nested too deeply to be matched or played.`
  }
}
