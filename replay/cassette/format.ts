/** A cassette's lines: a header, then timed frames, then an end mark. Each later recording adds a header of its own. */
import * as z from 'zod/mini'
import { isRecord } from '../../evidence/values.ts'
import { type Id, isMessage, type Message } from '../rpc.ts'

export const CASSETTE_VERSION = 1
export const MAX_CASSETTE_BYTES = 1024 ** 3

export const headerSchema = z.object({
  type: z.literal('cassette'),
  v: z.literal(CASSETTE_VERSION),
  created: z.iso.datetime(),
  salt: z.string(),
  transport: z.enum(['stdio', 'http']),
  command: z.optional(z.array(z.string())),
  url: z.optional(z.string()),
})

export type Header = z.output<typeof headerSchema>
export type Origin = Pick<Header, 'transport' | 'command' | 'url'>
export type Side = 'client' | 'server'

/** What HTTP knows of a frame and stdio does not. */
export interface Route {
  /** Ids are unique within one session. */
  session?: number
  /** The request whose stream carried it, or `null` for the server's own stream. */
  during?: Id | null
  /** The HTTP status that this error stands for. */
  status?: number
}

export interface Entry extends Route {
  /** Milliseconds since the header. */
  t: number
  from: Side
  frame?: Message
  /** Text that was not JSON-RPC. */
  raw?: string
  /** Why a frame could not be kept. */
  omitted?: string
}

export const END_MARK = { type: 'end' } as const

/** Checked by hand, since a replay's start reads hundreds of thousands of these. */
export function isEntry(value: unknown): value is Entry {
  if (!isRecord(value) || typeof value.t !== 'number' || (value.from !== 'client' && value.from !== 'server'))
    return false
  if (typeof (value.session ?? 0) !== 'number' || typeof (value.status ?? 0) !== 'number') return false
  return value.frame === undefined ? typeof (value.raw ?? value.omitted) === 'string' : isMessage(value.frame)
}

export interface Problem {
  line: number
  kind: 'damaged' | 'cut-off'
  /** In our words: it quotes nothing from the file. */
  message: string
}
