/** The thread on which the desk works inside DSH. */
import { parentPort, workerData } from 'node:worker_threads'
import { type Circumstances, Desk } from './desk/desk.ts'

export interface Question {
  id: number
  endpoint: string
  payload: unknown
  live: Circumstances['live']
}

const desk = new Desk(workerData as string)

// Nothing that comes through DSH's page is ever proven: other plugins' scripts run there too.
parentPort?.on('message', async ({ id, endpoint, payload, live }: Question) =>
  parentPort?.postMessage({ id, reply: await desk.answer(endpoint, payload, { live }) }),
)
