/** Cassettes for people to look at. All that leaves here is redacted again, since a file may come from anywhere. */
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../evidence/disk.ts'
import { clip } from '../evidence/text.ts'
import { messageOf } from '../evidence/words.ts'
import type { Exchange } from './cassette/exchanges.ts'
import type { Origin, Problem, Side } from './cassette/format.ts'
import { EXTENSION } from './cassette/places.ts'
import { Cassette } from './cassette/reader.ts'
import { mapStrings, stringifyExact } from './json.ts'
import { isFailure, type Message, nameIn } from './rpc.ts'
import { knownSecrets } from './secrets/known.ts'
import { Redactor } from './secrets/redactor.ts'

export { CASSETTE_DIR } from './cassette/places.ts'

export interface CassetteFile {
  /** Its file's name. */
  name: string
  path: string
  bytes: number
  /** Milliseconds since 1970. */
  modified: number
}

export interface ExchangeView {
  line: number
  /** Milliseconds since the recording began. */
  at: number
  method: string
  /** The tool or prompt. */
  name?: string
  outcome: 'result' | 'error' | 'notification' | 'cancelled' | 'unanswered'
  durationMs?: number
  /** JSON as text, which may be clipped. */
  params: string
  answer?: string
  /** Progress, notifications, the server's requests and the replies to them: the first 20 of `messageCount`. */
  messages: { line: number; from: Side; method?: string; body: string }[]
  messageCount: number
}

export interface CassetteView extends Partial<Origin> {
  path: string
  created?: string
  /** How many exchanges it holds. */
  total: number
  offset: number
  exchanges: ExchangeView[]
  /** The first 100 of `problemCount`. */
  problems: Problem[]
  problemCount: number
  cutOff: boolean
}

const MAX_PAGE = 500
const MAX_MESSAGES = 20
const MAX_PROBLEMS = 100
const MAX_NAME = 200
const MAX_STRING = 500
const MAX_BODY = 4000

/** The cassettes in a folder, newest first, unopened. Links are left out. A missing folder has none. */
export function listCassettes(dir: string): CassetteFile[] {
  return (attempt(() => readdirSync(dir, { withFileTypes: true })) ?? [])
    .filter(entry => entry.isFile() && entry.name.endsWith(EXTENSION))
    .flatMap(({ name }) => {
      const path = join(dir, name)
      const stats = statSync(path, { throwIfNoEntry: false })
      return stats ? { name, path, bytes: stats.size, modified: stats.mtimeMs } : []
    })
    .sort((a, b) => b.modified - a.modified)
}

function bodyOf({ params, error, result }: Message, redactor: Redactor): string {
  try {
    // Clipped only after redaction, or half a secret would pass.
    const value = redactor.redact(params ?? error ?? result ?? {})
    return clip(stringifyExact(mapStrings(value, text => clip(text, MAX_STRING))), MAX_BODY)
  } catch (cause) {
    return `(not shown: ${messageOf(cause)})`
  }
}

function outcomeOf(exchange: Exchange, answer: Message | undefined): ExchangeView['outcome'] {
  if (answer) return isFailure(answer) ? 'error' : 'result'
  if (!exchange.isRequest) return 'notification'
  return exchange.isOpenEnded ? 'cancelled' : 'unanswered'
}

function viewOf(cassette: Cassette, exchange: Exchange, redactor: Redactor): ExchangeView {
  const { line, t, request, steps } = exchange
  const label = (text: string | undefined): string | undefined => text && clip(redactor.redact(text), MAX_NAME)
  const answer = exchange.answer === undefined ? undefined : cassette.entryAt(exchange.answer)
  const others = steps.filter(step => step !== exchange.answer)
  return {
    line,
    at: t,
    method: label(request.method) ?? '',
    name: label(nameIn(request)),
    outcome: outcomeOf(exchange, answer?.frame),
    durationMs: answer && Math.round((answer.t - t) * 10) / 10,
    params: bodyOf(request, redactor),
    answer: answer && bodyOf(answer.frame, redactor),
    messages: others.slice(0, MAX_MESSAGES).map(step => {
      const { from, frame } = cassette.entryAt(step)
      return { line: step, from, method: label(frame.method), body: bodyOf(frame, redactor) }
    }),
    messageCount: others.length,
  }
}

/**
 * A page of a cassette's exchanges. Its text is the server's, so escape it for wherever it is shown.
 * @throws UserError if the file is missing, too large, of a later version, or no cassette at all.
 */
export function viewCassette(path: string, { offset = 0, limit = 50 } = {}): CassetteView {
  const cassette = new Cassette(path)
  const { header, exchanges, problems } = cassette
  const redactor = new Redactor(cassette.salt, knownSecrets())
  const start = Math.max(0, Math.trunc(offset) || 0)
  const page = exchanges.slice(start, start + Math.max(0, Math.min(limit, MAX_PAGE)))
  const origin = redactor.redact({ transport: header?.transport, command: header?.command, url: header?.url })
  const view = (): ExchangeView[] => page.map(exchange => viewOf(cassette, exchange, redactor))
  const first = view()
  return {
    path,
    created: header?.created,
    ...mapStrings(origin, text => clip(text, MAX_STRING)),
    total: exchanges.length,
    offset: start,
    // A secret may stand bare before the exchange that names it.
    exchanges: redactor.hidden > 0 ? view() : first,
    problems: problems.slice(0, MAX_PROBLEMS),
    problemCount: problems.length,
    cutOff: problems.some(({ kind }) => kind === 'cut-off'),
  }
}
