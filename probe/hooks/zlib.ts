/** Compression hides a secret from the wire. So it is looked for on the way in, and the output is followed in its place. */
import zlib from 'node:zlib'
import { StreamTail } from '../../evidence/secrets/matcher.ts'
import type { Secret } from '../../evidence/secrets/vault.ts'
import { dig, getOrCreate } from '../../evidence/values.ts'
import { actorAt, attribution, bind, scopeOwner } from '../attribution.ts'
import { guarded, hook, hookInherited, type Inspect, noteGap, wrap, type Callable } from '../hook.ts'
import { probe } from '../observer.ts'
import { piecesOf } from '../wire/outflow.ts'

const FORMATS = {
  Gzip: 'gzip',
  Deflate: 'deflate',
  DeflateRaw: 'deflate',
  BrotliCompress: 'brotli',
  ZstdCompress: 'zstd',
}
/** A compressor holds input back for up to a block, so a secret can be in any of the next few chunks. */
const CHUNKS_FOLLOWED = 4
/** WebSocket compression cuts off the flush marker that ends a chunk. */
const FLUSH_MARKER = 4

interface Compression {
  format: string
  tail: StreamTail
  secrets: Set<Secret>
  chunksLeft: number
}

/** `null` marks the host's own compressors, which pack its transcripts all day. */
const compressions = new WeakMap<object, Compression | null>()

function follow(secrets: Iterable<Secret>, format: string, output: unknown): boolean {
  if (!(output instanceof Uint8Array)) return false
  const learned = [...secrets].map(secret =>
    probe.observer.vault().learnDerived(secret, format, output.subarray(0, -FLUSH_MARKER)),
  )
  return learned.includes(true)
}

const inspectOneShot =
  (format: string, isSync: boolean): Inspect =>
  (args, _self, trap) => {
    const [input] = args
    if (!actorAt(trap)) return undefined
    const pieces = piecesOf(false, input instanceof ArrayBuffer ? new Uint8Array(input) : input, 'utf8')
    const secrets = pieces.flatMap(piece =>
      probe.observer
        .vault()
        .scan(piece)
        .map(({ secret }) => secret),
    )
    if (secrets.length === 0) return undefined
    // With the option `info`, the output comes beside its engine.
    const note = (result: unknown): void =>
      void follow(secrets, format, result instanceof Uint8Array ? result : dig(result, 'buffer'))
    if (isSync)
      return proceed => {
        const result = proceed()
        guarded('zlib', () => note(result))
        return result
      }
    const at = typeof args[1] === 'function' ? 1 : 2
    if (typeof args[at] === 'function') args[at] = wrap(args[at] as Callable, 'zlib', ([, result]) => note(result))
    return undefined
  }

function followChunk(compression: Compression, chunk: unknown): void {
  if (compression.chunksLeft > 0 && follow(compression.secrets, compression.format, chunk)) compression.chunksLeft--
}

function tapOutput(stream: object, compression: Compression): void {
  const value = wrap(Reflect.get(stream, 'push') as Callable, 'zlib.push', ([chunk]) => followChunk(compression, chunk))
  Object.defineProperty(stream, 'push', { value, configurable: true, writable: true })
}

const inspectChunk: Inspect<object> = ([chunk], stream) => {
  const format = FORMATS[stream.constructor.name as keyof typeof FORMATS]
  if (!format) return
  // Piped data arrives with no frame of its owner. Outside DSH there may be no scope either, so all of it is searched.
  const compression = getOrCreate(compressions, stream, () =>
    scopeOwner() || !attribution.inHost
      ? { format, tail: new StreamTail(), secrets: new Set<Secret>(), chunksLeft: 0 }
      : null,
  )
  if (!compression || !(chunk instanceof Uint8Array)) return
  for (const { secret } of probe.observer.vault().scan(chunk, compression.tail)) {
    if (compression.secrets.size === 0) tapOutput(stream, compression)
    compression.secrets.add(secret)
    compression.chunksLeft = CHUNKS_FOLLOWED
  }
}

/** Libraries such as tar drive a compressor through this older method, which returns the output. */
const inspectDriven: Inspect<object> = (args, stream, trap) => {
  inspectChunk(args, stream, trap)
  const compression = compressions.get(stream)
  if (!compression?.chunksLeft) return undefined
  return proceed => {
    const output = proceed()
    // tar has `Buffer.concat` hand back the list of chunks.
    guarded('zlib', () => [output].flat().forEach(chunk => followChunk(compression, chunk)))
    return output
  }
}

/** It opens its files only as the archive is read, with no frame of its caller on the stack. */
const inspectZipFiles: Inspect = (_args, _self, trap) => {
  const actor = actorAt(trap)
  return proceed => {
    const archive = proceed() as { _read: Callable }
    return Object.assign(archive, actor && { _read: bind(actor, archive._read) })
  }
}

export function hookZlib(): void {
  hook(zlib, 'zipFiles', 'zlib.zipFiles', inspectZipFiles)
  hookInherited(zlib.Gzip.prototype, '_processChunk', 'zlib.processChunk', inspectDriven)
  for (const [name, format] of Object.entries(FORMATS)) {
    const oneShot = `${name[0]?.toLowerCase()}${name.slice(1)}`
    // Neither form goes through the stream's methods.
    hook(zlib, oneShot, `zlib.${oneShot}`, inspectOneShot(format, false))
    hook(zlib, `${oneShot}Sync`, `zlib.${oneShot}Sync`, inspectOneShot(format, true))
  }
  if (!hookInherited(zlib.Gzip.prototype, '_transform', 'zlib.write', inspectChunk))
    noteGap('compressed data cannot be followed on this Node')
}
