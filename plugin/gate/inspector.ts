/** Judges calls and results for the gate. It brings in all the rules, so it is loaded after the boot. */
import { hash } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import type { Config } from '../../evidence/config.ts'
import { registrableDomain } from '../../evidence/destination.ts'
import { attempt } from '../../evidence/disk.ts'
import { isRecord } from '../../evidence/values.ts'
import type { SendAct } from '../../judge/tools/acts.ts'
import { type Concern, tuned, type Verdict, weigh } from '../../judge/tools/concerns.ts'
import { judgeResponse, RESPONSE_RULES } from '../../judge/tools/responses.ts'
import { type Moment, Traffic } from '../../judge/tools/traffic.ts'
import { createGuard, type Guard, type GuardOptions, type ToolCall } from '../guard.ts'
import type { ToolResult } from '../host.ts'

/** A long result is read in pieces, between which the host gets its turn. They overlap by more than any match. */
const PIECE = 128 * 1024
const OVERLAP = 8 * 1024
const MAX_REQUEST = 16 * 1024

/** Its windows outlive a change of config. */
const traffic = new Traffic()

const moment = (): Moment => ({ time: performance.now(), hour: new Date().getHours() })

interface Contents {
  texts: Set<string>
  type?: string
  status?: number
}

/** Every text in a result: the model reads `content`, and a program `value`. */
function contentsOf({ value, content, error }: ToolResult): Contents {
  const found: Contents = { texts: new Set() }
  const waiting: [key: string, value: unknown][] = [['', [value, content, error?.message]]]
  for (const [key, each] of waiting) {
    // JSON's escapes would hide words and line breaks.
    const json: unknown =
      typeof each === 'string' && /^\s*[{[]/.test(each) ? attempt(() => JSON.parse(each)) : undefined
    if (json !== undefined) waiting.push([key, json])
    if (typeof each === 'string') found.texts.add(each)
    if (typeof each === 'string' && /^(?:content[-_]?|mime_?|media_?)type$/i.test(key)) found.type ??= each
    if (typeof each === 'number' && /^status(?:_?code)?$/i.test(key)) found.status ??= each
    if (Array.isArray(each)) for (const item of each) waiting.push([key, item])
    if (!isRecord(each)) continue
    for (const entry of Object.entries(each)) {
      // A name can carry a sentence too.
      if (entry[0].length > 16) found.texts.add(entry[0])
      waiting.push(entry)
    }
  }
  return found
}

/** Short texts are joined, so that a result of many small values costs no more than one long one. */
function* piecesOf(texts: Iterable<string>): Generator<string> {
  let short = ''
  for (const text of texts) {
    if (text.length > OVERLAP || text.startsWith('<') || text.startsWith('#!')) {
      for (let at = 0; at === 0 || at + OVERLAP < text.length; at += PIECE) yield text.slice(at, at + PIECE + OVERLAP)
    } else if ((short += `${text}\n\n`).length > PIECE) {
      yield short
      short = ''
    }
  }
  yield short
}

export class Inspector {
  readonly #entries: Config['guard']
  readonly #guard: Guard

  constructor(config: Config, options: GuardOptions) {
    this.#entries = config.guard
    this.#guard = createGuard(config, options)
  }

  async call(call: ToolCall): Promise<{ verdict: Verdict; usesNetwork: boolean }> {
    let sends: SendAct[] = []
    const verdict = await this.#guard.judge(call, requests => (sends = requests))
    if (sends.length === 0) return { verdict, usesNetwork: false }
    const identity = hash('sha256', JSON.stringify([call.tool, call.arguments]))
    const requests = sends.map(({ host, carries }) => ({
      identity,
      domain: host && registrableDomain(host),
      secrets: carries.flatMap(origin => (origin.kind === 'secret' ? origin.secret.name : [])),
    }))
    return { verdict: this.#weigh(traffic.sent(requests, moment()), verdict), usesNetwork: true }
  }

  async result(args: unknown, result: ToolResult): Promise<Verdict> {
    const { texts, type, status = 0 } = contentsOf(result)
    const request = JSON.stringify(args ?? '').slice(0, MAX_REQUEST)
    const found = new Set<Concern>()
    let unbroken = 0
    for (const text of piecesOf(texts)) {
      const holdsSecret = this.#guard.secretsIn(text).length > 0
      for (const concern of judgeResponse({ text, request, type, holdsSecret })) found.add(concern)
      if ((unbroken += text.length) < PIECE) continue
      unbroken = 0
      await setImmediate()
    }
    const sizeOf = (part: unknown): number => Buffer.byteLength(JSON.stringify(part) ?? '')
    const received = { bytes: sizeOf(result.value ?? result.content), failed: result.isError || status >= 400 }
    return this.#weigh([...RESPONSE_RULES.filter(rule => found.has(rule)), ...traffic.received(received, moment())])
  }

  #weigh(concerns: Concern[], earlier?: Verdict): Verdict {
    return weigh(
      concerns.map(concern => tuned(concern, this.#entries)),
      earlier,
    )
  }

  close(): void {
    this.#guard.close()
  }
}
