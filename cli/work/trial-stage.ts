/** The first process inside a trial's isolation. It reads a plan as one line, and answers with one line. */
import { createInterface } from 'node:readline'
import { conduct } from '../trial/inside/stage.ts'
import type { Plan } from '../trial/plan.ts'

/** The first process of a namespace takes the others with it. Elsewhere it leads their group. */
function endAll(): void {
  if (process.pid !== 1 && process.platform !== 'win32') process.kill(-process.pid, 'SIGKILL')
  process.exit()
}

createInterface({ input: process.stdin })
  .once('line', line => void conduct(JSON.parse(line) as Plan).then(seen => console.log(JSON.stringify(seen))))
  .once('close', endAll)
