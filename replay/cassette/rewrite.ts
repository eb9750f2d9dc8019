/** The one way that a cassette is written again. Every line passes the redactor, whatever else is done to it. */
import { attempt, realPathOf, stampOf, writeAtomically } from '../../evidence/disk.ts'
import { LineFile } from '../../evidence/journal/line-file.ts'
import { Vault } from '../../evidence/secrets/vault.ts'
import { UserError } from '../../evidence/words.ts'
import { differences, firstOf } from '../differences.ts'
import { parseExact, stringifyExact } from '../json.ts'
import { isHandshake, isRequest, type Message, nameIn } from '../rpc.ts'
import { Redactor } from '../secrets/redactor.ts'
import type { Exchange } from './exchanges.ts'
import { END_MARK } from './format.ts'
import { lockCassette } from './lock.ts'
import { Cassette } from './reader.ts'

export interface Edits {
  drop?: ReadonlySet<number>
  /** New frames for these lines. */
  replace?: ReadonlyMap<number, Message>
}

export interface SecretPlace {
  line: number
  /** Where in the line, if it is JSON. */
  pointers: string[]
}

export interface Rewritten {
  bytes: Buffer
  /** Where the original holds secrets. */
  secrets: SecretPlace[]
}

const MAX_POINTERS = 5

function pointersOf(text: string, redacted: string, redactor: Redactor): string[] {
  const found = attempt(() => firstOf(differences(parseExact(text), parseExact(redacted)), MAX_POINTERS)) ?? []
  return [...new Set(found.map(({ pointer }) => redactor.redact(pointer)))]
}

export function rewrite(cassette: Cassette, known: readonly string[], { drop, replace }: Edits = {}): Rewritten {
  const redactor = new Redactor(cassette.salt, known)
  function pass(): Rewritten {
    const lines: Buffer[] = []
    const secrets: SecretPlace[] = []
    for (let line = 1; line <= cassette.lineCount; line++) {
      const frame = replace?.get(line)
      const text = frame ? stringifyExact({ ...cassette.entryAt(line), frame }) : cassette.textAt(line)
      if (text === '') continue
      const { hidden } = redactor
      // A dropped line still teaches its secrets, which a kept one may echo.
      const redacted = redactor.redactLine(text)
      if (drop?.has(line)) continue
      if (redactor.hidden > hidden) secrets.push({ line, pointers: pointersOf(text, redacted, redactor) })
      lines.push(Buffer.from(`${redacted}\n`))
    }
    return { bytes: Buffer.concat(lines), secrets }
  }
  const first = pass()
  // A secret may stand bare before the line that names it.
  return redactor.hidden > 0 ? pass() : first
}

/** Replaces the file in one step. @throws UserError if it is being recorded to, or has changed since it was read. */
export function saveRewritten(cassette: Cassette, bytes: Buffer): void {
  const { path } = cassette
  const unlock = lockCassette(path)
  try {
    if (stampOf(path) !== cassette.stamp) throw new UserError(`${path} changed meanwhile, so it was left as it is.`)
    writeAtomically(realPathOf(path), bytes)
  } finally {
    unlock()
  }
}

/** @throws UserError for a tool that the cassette has no call to. */
export function checkToolsIn(cassette: Cassette, tools: readonly string[]): void {
  const absent = tools.find(tool => !cassette.exchanges.some(({ request }) => nameIn(request) === tool))
  if (absent !== undefined) throw new UserError(`${cassette.path} has no call to ${absent}.`)
}

export interface Pruning {
  tools?: readonly string[]
  /** Keep only the requests on these lines, and what no replay can do without. */
  played?: ReadonlySet<number>
  /** Drop damaged lines and unanswered requests. */
  damaged?: boolean
}

/** The cassette without what `pruning` names. @throws UserError for a tool that it has no call to. */
export function prune(
  cassette: Cassette,
  known: readonly string[],
  { tools = [], played, damaged }: Pruning,
): { bytes: Buffer; dropped: number } {
  checkToolsIn(cassette, tools)
  const isDropped = (exchange: Exchange): boolean => {
    const { request, line } = exchange
    if (!isRequest(request)) return false
    const isUnplayed = played !== undefined && !played.has(line) && !isHandshake(request.method)
    return isUnplayed || tools.includes(nameIn(request) ?? '') || (damaged === true && exchange.isUnanswered)
  }
  const dropped = cassette.exchanges.filter(isDropped)
  const drop = new Set(dropped.flatMap(({ line, steps, cancelled }) => [line, ...steps, cancelled ?? line]))
  if (!damaged) return { bytes: rewrite(cassette, known, { drop }).bytes, dropped: dropped.length }

  if (!cassette.header) throw new UserError(`${cassette.path} has lost its header, which cannot be made up.`)
  for (const line of cassette.unreadable) drop.add(line)
  return { bytes: withEndMarks(rewrite(cassette, known, { drop }).bytes), dropped: dropped.length }
}

/** Ends each recording that was cut off. Every line is in our own spelling by now. */
function withEndMarks(bytes: Buffer): Buffer {
  const [header, end] = ['\n{"type":"cassette"', `${JSON.stringify(END_MARK)}\n`]
  const parts: Buffer[] = []
  for (let start = 0; start < bytes.length;) {
    const next = bytes.indexOf(header, start) + 1 || bytes.length
    const recording = bytes.subarray(start, next)
    parts.push(recording, Buffer.from(recording.subarray(-end.length).toString() === end ? '' : end))
    start = next
  }
  return Buffer.concat(parts)
}

/** A secret may stand bare before the frame that names it. Reads the file in pieces, and writes it again only then. */
export function hideEarlier(path: string, met: readonly string[]): void {
  const vault = new Vault()
  for (const value of met) vault.learnValue(value)
  const file = new LineFile(path)
  for (let lines; met.length > 0 && (lines = file.next());) {
    if (vault.scan(lines.join('\n')).length > 0) return writeAtomically(path, rewrite(new Cassette(path), met).bytes)
  }
}
