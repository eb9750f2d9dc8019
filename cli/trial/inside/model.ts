/** A model that calls each tool on offer once. The trial's agent has no preset, so every one is the plugin's. */
import http from 'node:http'
import { json } from 'node:stream/consumers'
import { dig } from '../../../evidence/values.ts'
import type { Call } from '../plan.ts'
import { exampleOf } from './arguments.ts'

/** The request for a session's title holds this too, but as JSON, with the quotes escaped. */
export const TASK = 'Look over this "project" with your tools.'

const listIn = (body: unknown, key: string): unknown[] => [dig(body, key) ?? []].flat()
const textOf = (message: unknown): string =>
  listIn(message, 'content')
    .map(part => dig(part, 'text') ?? part)
    .join('')

export class ScriptedModel {
  readonly server = http.createServer((request, response) => {
    json(request).then(
      body => {
        response.writeHead(200, { 'content-type': 'text/event-stream' })
        response.end(`data: ${JSON.stringify({ choices: [this.#answer(body)] })}\n\ndata: [DONE]\n\n`)
      },
      () => response.writeHead(400).end(),
    )
  })
  readonly #calls = new Map<string, Call>()
  #onDone = (): void => {}
  /** Settles when each tool has been called. */
  readonly done = new Promise<void>(resolve => (this.#onDone = resolve))
  /** DSH has booted, and has begun the turn. */
  wasAsked = false
  isDone = false

  get calls(): Call[] {
    return [...this.#calls.values()]
  }

  get awaited(): Call | undefined {
    return this.calls.find(({ result }) => result === 'no answer')
  }

  #answer(body: unknown): object {
    const last = { delta: { content: 'Done.' }, finish_reason: 'stop' }
    const messages = listIn(body, 'messages')
    if (!messages.some(message => textOf(message).includes(TASK))) return last
    this.wasAsked = true

    const { awaited } = this
    if (awaited) {
      const answer = messages.find(message => dig(message, 'tool_call_id') === `call-${this.calls.indexOf(awaited)}`)
      // A plugin may itself ask the model about the conversation.
      if (answer === undefined) return last
      awaited.result = textOf(answer).startsWith('Error') ? 'error' : 'answered'
    }
    const offered = new Map(
      listIn(body, 'tools').map(tool => [String(dig(tool, 'function', 'name')), dig(tool, 'function', 'parameters')]),
    )
    for (const name of offered.keys()) if (!this.#calls.has(name)) this.#calls.set(name, { name, result: 'not called' })
    const index = this.calls.findIndex(({ name, result }) => result === 'not called' && offered.has(name))
    const next = this.calls[index]
    if (!next) {
      this.isDone = true
      this.#onDone()
      return last
    }
    next.result = 'no answer'
    const call = {
      name: next.name,
      arguments: JSON.stringify(exampleOf({ ...(offered.get(next.name) as object), type: 'object' })),
    }
    return { delta: { tool_calls: [{ index: 0, id: `call-${index}`, function: call }] }, finish_reason: 'tool_calls' }
  }
}
