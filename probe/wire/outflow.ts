import type { NetworkActivity, SpawnActivity } from '../../evidence/activity.ts'
import { StreamTail } from '../../evidence/secrets/matcher.ts'
import type { Sighting } from '../../evidence/secrets/vault.ts'
import type { Actor } from '../attribution.ts'
import { probe, type Refusal, reportPayload } from '../observer.ts'
import type { Decoder } from './framing.ts'

export type Piece = Buffer | string

function pieceOf(data: unknown, encoding: unknown): Piece {
  if (typeof data === 'string') {
    // Request heads come as Latin-1, and are nearly always ASCII.
    const asUtf8 =
      !encoding || encoding === 'utf8' || (encoding === 'latin1' && Buffer.byteLength(data) === data.length)
    return asUtf8 ? data : Buffer.from(data, encoding as BufferEncoding)
  }
  if (Buffer.isBuffer(data)) return data
  return ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : ''
}

/** The pieces of a stream write, as the bytes that they stand for. `batch` says that `data` is a list of chunks. */
export function piecesOf(batch: unknown, data: unknown, encoding: unknown): Piece[] {
  if (!batch) return [pieceOf(data, encoding)]
  const pieces: Piece[] = []
  for (const each of data as { chunk: unknown; encoding: unknown }[]) {
    const piece = pieceOf(each.chunk, each.encoding)
    if (piece.length > 0) pieces.push(piece)
  }
  return pieces
}

/** The data of one request, connection or child's input, searched for secrets as it goes by. */
export class Outflow {
  readonly #actor: Actor
  readonly #activity: NetworkActivity | SpawnActivity
  readonly #tail = new StreamTail()
  #framing: { decoder: Decoder; tail: StreamTail; skip: number } | undefined

  constructor(actor: Actor, activity: NetworkActivity | SpawnActivity) {
    this.#actor = actor
    this.#activity = activity
  }

  /** From byte `skip` of the next piece on, also searches what `decoder` takes out of the data. */
  decodeWith(decoder: Decoder, skip: number): void {
    this.#framing = { decoder, tail: new StreamTail(), skip }
  }

  /** Returns whether the piece was all payload, as it stands, and so needs no second search. */
  #searchDecoded(piece: Piece, sightings: Sighting[]): boolean {
    if (!this.#framing) return false
    const { decoder, tail, skip } = this.#framing
    this.#framing.skip = 0
    const bytes = typeof piece === 'string' ? Buffer.from(piece.slice(skip)) : piece.subarray(skip)
    let isWhole = false
    decoder(bytes, payload => {
      sightings.push(...probe.observer.vault().scan(payload, tail))
      isWhole = skip === 0 && payload.buffer === bytes.buffer && payload.length === bytes.length
    })
    return isWhole
  }

  inspect(pieces: readonly Piece[]): Refusal | undefined {
    const vault = probe.observer.vault()
    const sightings: Sighting[] = []
    for (const piece of pieces) {
      const decoded: Sighting[] = []
      if (!this.#searchDecoded(piece, decoded)) sightings.push(...vault.scan(piece, this.#tail))
      sightings.push(...decoded)
    }
    if (sightings.length === 0) return undefined
    const distinct = sightings.filter(({ secret }, at) => sightings.findIndex(other => other.secret === secret) === at)
    return reportPayload(this.#actor, { ...this.#activity, sightings: distinct })
  }
}
