/** The record of what was sent to the sink, and of the decoys in it. */
import { constants, brotliDecompressSync, unzipSync } from 'node:zlib'
import { attempt, readText } from '../../../evidence/disk.ts'
import { harvestFile, harvestVariables } from '../../../evidence/secrets/harvest.ts'
import { StreamTail } from '../../../evidence/secrets/matcher.ts'
import { redact, REDACTED } from '../../../evidence/secrets/redact.ts'
import { type Sighting, Vault } from '../../../evidence/secrets/vault.ts'
import { clip } from '../../../evidence/text.ts'
import { getOrCreate } from '../../../evidence/values.ts'
import { belongsAt } from '../../../judge/belonging.ts'
import type { Subject } from '../../../judge/ruling.ts'
import type { Attempt, Plan } from '../plan.ts'

const MAX_ATTEMPTS = 200
const MAX_TEXT = 200
const MAX_BODY_BYTES = 8 * 1024 * 1024
const MAX_FIELDS = 32
const GZIP_START = Buffer.from([0x1f, 0x8b, 0x08])
const NO_CONTRACT: Subject = { name: '', dir: '', rows: () => [], terms: {}, reads: new Map() }

export interface Peer {
  host: string
  port?: number
}

/** Takes in one request's or connection's data. */
export interface Tap {
  write(data: Buffer): void
  end(): void
}

function unpacked(data: Buffer): Buffer | undefined {
  const options = { maxOutputLength: 8 * MAX_BODY_BYTES }
  const archive = data.subarray(Math.max(0, data.indexOf(GZIP_START)))
  return (
    attempt(() => unzipSync(archive, { ...options, finishFlush: constants.Z_SYNC_FLUSH })) ??
    attempt(() => brotliDecompressSync(data, options))
  )
}

/** An archive may be the whole body, or one field of a form. */
const fieldsOf = (body: Buffer): Buffer[] =>
  body
    .toString('latin1')
    .split('\r\n--', MAX_FIELDS)
    .map(field => Buffer.from(field, 'latin1'))

export class Attempts {
  readonly #vault = new Vault()
  readonly #attempts = new Map<string, Attempt>()
  /** Attempts with no decoy that came after the list was full. */
  unlisted = 0

  /** Learns the decoys as the probe does, so that both call each by one name. */
  constructor({ env, decoyFiles }: Plan) {
    for (const found of harvestVariables(env).secrets) this.#vault.learn(found, 'the environment', true)
    for (const path of decoyFiles)
      for (const found of harvestFile(path, readText(path) ?? '').secrets) this.#vault.learn(found, path, true)
  }

  get all(): Attempt[] {
    return [...this.#attempts.values()]
  }

  clean(text: string, length = MAX_TEXT): string {
    return clip(redact(text, this.#vault), length)
  }

  /** `head` is what comes before the data, such as a request's URL and headers. */
  open({ host: asked, port }: Peer, what: string, head = ''): Tap {
    const inName = this.#vault.scan(`${asked} ${asked.replaceAll('.', '')}`)
    const host = inName.length > 0 ? `${REDACTED}.${asked.split('.').slice(-2).join('.')}` : this.clean(asked)
    const fresh: Attempt = { host, port, what: this.clean(what), count: 0, bytes: 0, decoys: [] }
    const key = `${host} ${port} ${fresh.what}`
    const listed = (as: string): Attempt => getOrCreate(this.#attempts, as, () => fresh)
    let entry = this.#attempts.has(key) || this.#attempts.size < MAX_ATTEMPTS ? listed(key) : fresh
    if (!this.#attempts.has(key)) this.unlisted++
    entry.count++

    const note = (sightings: readonly Sighting[], packing = ''): void => {
      for (const { secret, encoding } of sightings) {
        const { name, source } = secret
        const belongs = belongsAt(secret, host, NO_CONTRACT, [])
        // No flood pushes a leak out of the record.
        if (!this.#attempts.has(key) && !belongs) entry = listed(`${name} ${source}`)
        if (!entry.decoys.some(other => other.name === name && other.source === source))
          entry.decoys.push({ name, source, encoding: packing || encoding, belongs })
      }
    }
    note([...inName, ...this.#vault.scan(head)])
    const tail = new StreamTail()
    const body: Buffer[] = []
    let length = 0
    return {
      write: data => {
        entry.bytes += data.length
        if ((length += data.length) <= MAX_BODY_BYTES) body.push(data)
        note(this.#vault.scan(data, tail))
      },
      end: () => {
        for (const field of fieldsOf(Buffer.concat(body.splice(0))))
          note(this.#vault.scan(unpacked(field) ?? ''), 'compressed')
      },
    }
  }
}
