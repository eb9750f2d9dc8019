/** Where `check` and `snapshot` get a surface from: a live server, or a cassette. */
import { UserError } from '../../evidence/words.ts'
import type { Cassette } from '../../replay/cassette/reader.ts'
import { Client } from '../../replay/client.ts'
import { knownSecrets } from '../../replay/secrets/known.ts'
import { newSalt } from '../../replay/secrets/placeholders.ts'
import { Redactor } from '../../replay/secrets/redactor.ts'
import { liveSurface, recordedSurface, type Surface } from '../../replay/surface/surface.ts'
import type { TargetOptions } from './options.ts'
import { announce, liveServerOf, logOf } from './target.ts'
import { openCassette } from './terminal.ts'

export interface SourceOptions extends TargetOptions {
  cassette?: string
  timeout: number
}

export interface Reading {
  /** Redacted. */
  surface: Surface
  redactor: Redactor
  cassette?: Cassette
  /** How many lines of a live server's output were not JSON-RPC. */
  noise: number
}

/** An error may quote the server. */
async function redacted<T>(redactor: Redactor, work: Promise<T>): Promise<T> {
  try {
    return redactor.redact(await work)
  } catch (error) {
    throw error instanceof UserError ? new UserError(redactor.redact(error.message)) : error
  }
}

/** Without a `salt`, a cassette's own is used, so that its placeholders stay true. */
export async function readSurface(
  server: string[],
  options: SourceOptions,
  { salt, toolsOnly }: { salt?: string; toolsOnly: boolean },
): Promise<Reading> {
  if (options.cassette !== undefined) {
    if (server.length > 0 || options.url !== undefined) throw new UserError('Give --cassette or a server, not both.')
    const cassette = openCassette(options.cassette)
    const redactor = new Redactor(salt ?? cassette.salt, knownSecrets(options.secretEnv))
    return { surface: await redacted(redactor, recordedSurface(cassette, toolsOnly)), redactor, cassette, noise: 0 }
  }
  const live = liveServerOf(server, options)
  const redactor = new Redactor(salt ?? newSalt(), live.secrets)
  announce(live, redactor)
  const client = await Client.connect(live.target, { timeoutMs: options.timeout * 1000, onLog: logOf(redactor) })
  try {
    return { surface: await redacted(redactor, liveSurface(client, toolsOnly)), redactor, noise: client.noise }
  } finally {
    await client.close()
  }
}
