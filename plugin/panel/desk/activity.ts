import type { Finding } from '../../../evidence/journal/records.ts'
import type { Activity } from '../answers.ts'
import type { Request } from '../requests.ts'
import type { StreamIndex } from './stream-index.ts'

const MINUTE = 60_000
const DAY = 1440 * MINUTE
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map(minutes => minutes * MINUTE)
const MOST_BUCKETS = 60
const SHORTEST = 30 * MINUTE

/** Calls in equal steps of local time: over the last `lastMs`, or else from the first event to the last. */
export function activityOf(
  index: StreamIndex<'events'>,
  findings: readonly Finding[],
  { lastMs }: Request<'activity'>,
): Activity {
  let [first, last] = [Infinity, -Infinity]
  if (lastMs === undefined) {
    index.each(time => {
      if (time < first) first = time
      if (time > last) last = time
    })
  }
  if (last < first) last = Date.now()
  first = Math.max(0, Math.min(first, last - Math.max(lastMs ?? 0, SHORTEST)))

  const least = (last - first) / MOST_BUCKETS
  const step = STEPS.find(each => each >= least) ?? Math.ceil(least / DAY) * DAY
  const zone = new Date(last).getTimezoneOffset() * MINUTE
  const start = Math.floor((first - zone) / step) * step + zone
  const bucketOf = (time: number): number => Math.floor((time - start) / step)
  const buckets = Array.from({ length: bucketOf(last) + 1 }, () => ({ calls: 0, flagged: 0, blocked: 0 }))
  index.each((time, count, mark) => {
    const bucket = time >= start && buckets[bucketOf(time)]
    if (!bucket) return
    bucket.calls += count
    if (mark) bucket[mark] += count
  })
  // A secret is stopped on its way out, after its connection's event, so only the finding tells of that block.
  for (const { time, lastTime } of findings.filter(({ enforced }) => enforced))
    for (const bucket of [time, lastTime].flatMap(each => buckets[bucketOf(each)] ?? [])) bucket.blocked ||= 1
  return { start, step, buckets }
}
