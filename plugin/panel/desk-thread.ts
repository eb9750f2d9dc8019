import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../evidence/words.ts'
import type { Reply } from './answers.ts'
import { refusal } from './channel.ts'
import type { Question } from './worker.ts'

const IDLE_MS = 2 * 60_000
const MOST_WAITING = 64
/** Running out ends only the thread. The small young generation keeps down what indexing adds to DSH. */
const HEAP = { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 8 }

/** Has the desk answer on a thread, which lives while a page asks. Neither its work nor its failure can hold up DSH. */
export class DeskThread {
  readonly #home: string
  readonly #waiting = new Map<number, (reply: Reply) => void>()
  readonly #idle = setTimeout(() => this.stop(), IDLE_MS).unref()
  #worker: Worker | undefined
  #lastId = 0

  constructor(home: string) {
    this.#home = home
  }

  ask(question: Omit<Question, 'id'>): Promise<Reply> {
    if (this.#waiting.size >= MOST_WAITING) return Promise.resolve(refusal('the panel has too many requests waiting'))
    this.#idle.refresh()
    const id = ++this.#lastId
    this.#worker ??= this.#start()
    this.#worker.postMessage({ ...question, id })
    return new Promise(resolve => this.#waiting.set(id, resolve))
  }

  #start(): Worker {
    const worker = new Worker(join(import.meta.dirname, 'panel-worker.cjs'), {
      workerData: this.#home,
      execArgv: [],
      resourceLimits: HEAP,
    })
    const fail = (cause: unknown): void => {
      if (this.#worker === worker) this.stop(`the panel's thread failed: ${messageOf(cause)}`)
    }
    worker.on('error', fail).on('exit', fail)
    worker.on('message', ({ id, reply }: { id: number; reply: Reply }) => {
      this.#waiting.get(id)?.(reply)
      this.#waiting.delete(id)
    })
    worker.unref()
    return worker
  }

  stop(why = 'the panel was stopped'): void {
    void this.#worker?.terminate()
    this.#worker = undefined
    for (const resolve of this.#waiting.values()) resolve(refusal(why))
    this.#waiting.clear()
  }
}
