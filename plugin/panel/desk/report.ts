import { setImmediate as nextTurn } from 'node:timers/promises'
import { REPORT_FILES, renderReport } from '../../../evidence/report/index.ts'
import type { Answers } from '../answers.ts'
import type { Request } from '../requests.ts'

/** DSH holds an answer whole while it passes it on. */
const MOST_CHARACTERS = 8_000_000

export async function reportOf(state: string, request: Request<'report'>): Promise<Answers['report']> {
  const { format, plugin, lastMs } = request
  const since = lastMs === undefined ? undefined : Math.max(0, Date.now() - lastMs)
  let text = ''
  for (const piece of renderReport([state], { plugin, since }, format)) {
    if ((text += piece).length > MOST_CHARACTERS) return null
    await nextTurn()
  }
  const name = `stakeout-${new Date().toISOString().slice(0, 10)}.${REPORT_FILES[format].extension}`
  return { name, text }
}
