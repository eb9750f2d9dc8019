import { closeSync, lstatSync, openSync, renameSync, rmSync, statSync } from 'node:fs'
import { attempt, realPathOf, writeAll } from '../../evidence/disk.ts'
import { messageOf, UserError } from '../../evidence/words.ts'
import { stringifyExact } from '../json.ts'
import { DISCOVER, MAX_FRAME_BYTES, type Message, messagesIn } from '../rpc.ts'
import { newSalt } from '../secrets/placeholders.ts'
import { Redactor } from '../secrets/redactor.ts'
import {
  CASSETTE_VERSION,
  END_MARK,
  type Entry,
  type Header,
  MAX_CASSETTE_BYTES,
  type Origin,
  type Route,
  type Side,
} from './format.ts'
import { besideCassette, lockCassette } from './lock.ts'
import { makeRoomFor } from './places.ts'
import { Cassette } from './reader.ts'
import { hideEarlier } from './rewrite.ts'

export interface WriterOptions {
  /** What to do with a cassette that is there already. */
  existing: 'refuse' | 'overwrite' | 'append'
  origin: Origin
  secrets: readonly string[]
  /** Told of each frame from the client, with its line. */
  onRequest?(frame: Message, line: number): void
  /** Told once, if the cassette can take no more. The traffic goes on. */
  onFailure(reason: string): void
}

const MAX_PROBE_BYTES = 1024 * 1024

/** A client may start a stdio server once just to ask for its revision, and then again for the session. */
function holdsOnlyProbe(path: string): boolean {
  const exchanges = statSync(path).size < MAX_PROBE_BYTES ? attempt(() => new Cassette(path).exchanges) : undefined
  return exchanges?.length === 1 && exchanges[0]?.method === DISCOVER
}

/** Writes each frame as it passes, redacted, and keeps none. */
export class CassetteWriter {
  readonly redactor: Redactor
  failed = false
  readonly #options: WriterOptions
  readonly #path: string
  readonly #fd: number
  readonly #unlock: () => void
  readonly #began = performance.now()
  /** The file that is written until the server has answered, so that a failed start costs no good cassette. */
  #draft: string | undefined
  /** A new file with no frame yet, which would only stand in the way of the next try. */
  #isBlank: boolean
  #isClosed = false
  #lines = 0
  #bytes = 0

  /** @throws UserError, with nothing changed, if the path is taken. */
  constructor(path: string, options: WriterOptions) {
    const { origin, secrets } = options
    const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined
    if (exists && !statSync(path, { throwIfNoEntry: false })?.isFile())
      throw new UserError(`${path} is not a regular file.`)
    // An empty file, as `mktemp` leaves one, holds nothing to lose.
    const isTaken = exists && statSync(path).size > 0
    const existing = isTaken && holdsOnlyProbe(path) ? 'append' : options.existing
    if (isTaken && existing === 'refuse') throw new UserError(`${path} exists. Add --append or --overwrite.`)
    makeRoomFor(path)
    this.#options = options
    this.#path = realPathOf(path)
    this.#unlock = lockCassette(path)
    this.#isBlank = !exists
    const earlier = isTaken && existing === 'append' ? new Cassette(path) : undefined
    if (isTaken && !earlier) rmSync((this.#draft = besideCassette(path, 'draft')), { force: true })
    this.#fd = openSync(this.#draft ?? path, exists && !this.#draft ? 'a' : 'wx', 0o600)
    if (earlier) {
      this.#lines = earlier.lineCount
      this.#bytes = statSync(path).size
      if (!earlier.endsWithNewline) writeAll(this.#fd, '\n')
    }
    const salt = earlier?.salt || newSalt()
    this.redactor = new Redactor(salt, secrets)
    const created = new Date().toISOString()
    this.#put({ type: 'cassette', v: CASSETTE_VERSION, created, salt, ...this.redactor.redact(origin) })
  }

  /** Takes a line or body as it came, or `undefined` for one past the limit. Gives the messages in it. */
  text(from: Side, text: string | undefined, route?: Route): Message[] {
    const messages = messagesIn(text ?? '')
    for (const message of messages) this.frame(from, message, route)
    if (text === undefined) this.omit(from, `over ${MAX_FRAME_BYTES / 1024 ** 2} MiB`, route)
    else if (messages.length === 0 && text.trim() !== '')
      this.#entry(from, route, () => ({ raw: this.redactor.redactLine(text) }))
    return messages
  }

  /** Gives its line. */
  frame(from: Side, frame: Message, route?: Route): number {
    this.#entry(from, route, () => ({ frame: this.redactor.redact(frame) }))
    if (from === 'client' && !this.failed) this.#options.onRequest?.(frame, this.#lines)
    if (this.#draft && frame.result !== undefined && !this.failed) {
      renameSync(this.#draft, this.#path)
      this.#draft = undefined
    }
    return this.#lines
  }

  omit(from: Side, reason: string, route?: Route): void {
    this.#entry(from, route, () => ({ omitted: reason }))
  }

  close(): void {
    if (this.#isClosed) return
    this.#put(END_MARK)
    this.#isClosed = true
    closeSync(this.#fd)
    if (this.#draft ?? this.#isBlank) rmSync(this.#draft ?? this.#path)
    else if (!this.failed) hideEarlier(this.#path, this.redactor.met)
    this.#unlock()
  }

  #entry(from: Side, route: Route | undefined, content: () => Partial<Entry>): void {
    const start = { t: Math.round((performance.now() - this.#began) * 10) / 10, from, ...route }
    if (typeof start.during === 'string') start.during = this.redactor.redact(start.during)
    this.#isBlank = false
    try {
      this.#put({ ...start, ...content() })
    } catch (error) {
      // What cannot be redacted is not written.
      this.#put({ ...start, omitted: error instanceof UserError ? error.message : 'it could not be redacted' })
    }
  }

  #put(line: Header | Entry | typeof END_MARK): void {
    if (this.failed || this.#isClosed) return
    const text = `${stringifyExact(line)}\n`
    try {
      if ((this.#bytes += Buffer.byteLength(text)) > MAX_CASSETTE_BYTES) throw new UserError('a cassette holds 1 GiB')
      writeAll(this.#fd, text)
      this.#lines++
    } catch (error) {
      this.failed = true
      this.#options.onFailure(`recording stopped after line ${this.#lines}: ${messageOf(error)}`)
    }
  }
}
