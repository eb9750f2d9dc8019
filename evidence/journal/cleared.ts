/** When the operator last reviewed each finding. One that happens again after that counts as new. */
import { join } from 'node:path'
import * as z from 'zod/mini'
import { attempt, readText, writeAtomically } from '../disk.ts'

const schema = z.object({ version: z.literal(1), cleared: z.record(z.string(), z.number()) })

const pathOf = (state: string): string => join(state, 'cleared.json')

/** A damaged file clears nothing, which only shows more. */
export function readCleared(state: string): Record<string, number> {
  return schema.safeParse(attempt(() => JSON.parse(readText(pathOf(state)) ?? ''))).data?.cleared ?? {}
}

export function markCleared(state: string, ids: string[], time: number): void {
  const cleared = { ...readCleared(state), ...Object.fromEntries(ids.map(id => [id, time])) }
  writeAtomically(pathOf(state), `${JSON.stringify({ version: 1, cleared }, null, 2)}\n`)
}
