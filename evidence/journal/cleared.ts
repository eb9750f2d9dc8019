/** When the operator last reviewed each finding. One that happens again after that counts as new. */
import { join } from 'node:path'
import * as z from 'zod/mini'
import { stampOf } from '../disk.ts'
import { StoredJson } from '../stored-json.ts'

const schema = z.object({ version: z.literal(1), cleared: z.record(z.string(), z.number()) })

export const clearedFile = (state: string): StoredJson<z.output<typeof schema>> =>
  new StoredJson(join(state, 'cleared.json'), schema)

export const readCleared = (state: string): Record<string, number> => clearedFile(state).read()?.cleared ?? {}

export const isCleared = (
  { id, lastTime }: { id: string; lastTime: number },
  cleared: Record<string, number>,
): boolean => (cleared[id] ?? 0) >= lastTime

export function markCleared(state: string, ids: string[], time: number): void {
  const cleared = { ...readCleared(state), ...Object.fromEntries(ids.map(id => [id, time])) }
  clearedFile(state).write({ version: 1, cleared })
}

/** Gives a function that dates an occurrence. After the clock has stepped back, it still comes after the last review. */
export function datingAfterReviews(state: string): (id: string) => number {
  const { path } = clearedFile(state)
  let known = { stamp: '', cleared: {} as Record<string, number> }
  return id => {
    const stamp = stampOf(path)
    if (stamp !== known.stamp) known = { stamp, cleared: readCleared(state) }
    return Math.max(Date.now(), (known.cleared[id] ?? 0) + 1)
  }
}
