import type { Message, Request, Send } from '../rpc.ts'

/** The requests that have gone to the client and await its reply. */
export class Questions {
  /** Settles when the client will say no more. */
  readonly hungUp: Promise<undefined>
  #hangUp: ((nothing: undefined) => void) | undefined
  readonly #open = new Map<unknown, (reply: Message) => void>()
  #renamed = 0

  constructor() {
    this.hungUp = new Promise(resolve => (this.#hangUp = resolve))
  }

  /** Keeps the request's id, unless another that is open has it. Gives nothing if the client hangs up. */
  ask(request: Request, send: Send): Promise<Message | undefined> {
    const id = this.#open.has(request.id) ? `replay-${++this.#renamed}` : request.id
    const reply = new Promise<Message>(resolve => this.#open.set(id, resolve))
    send({ ...request, id })
    return Promise.race([reply, this.hungUp])
  }

  answered(reply: Message): void {
    this.#open.get(reply.id)?.(reply)
    this.#open.delete(reply.id)
  }

  hangUp(): void {
    this.#hangUp?.(undefined)
  }
}
