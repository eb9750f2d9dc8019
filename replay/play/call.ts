/** What of a request counts when it is matched: all but its id, its `_meta` and the ignored paths. */
import { createHash } from 'node:crypto'
import { isRecord } from '../../evidence/values.ts'
import { differences, firstOf, type IgnoredPaths } from '../differences.ts'
import { canonical } from '../json.ts'
import { isHandshake, nameIn, type Notice, titleOf } from '../rpc.ts'

export interface Call {
  /** The method, and the tool or prompt. */
  title: string
  /** What pointers start from: a tool's or prompt's arguments, or else the parameters. */
  subject: unknown
  /** The parameters beside the arguments. */
  rest?: unknown
}

/** V8 hashes a longer string by its length alone. */
const MAX_KEY = 4096
export const MAX_PATHS = 50

/** Asking these again changes nothing, and clients differ in how often they do. */
export const isRepeatable = (method: string): boolean =>
  isHandshake(method) || method.endsWith('/list') || method === 'logging/setLevel'

export function callOf(request: Notice, ignored: IgnoredPaths): Call {
  const title = titleOf(request)
  // A handshake describes the client, whose name and version are no part of what is tested.
  const params = isHandshake(request.method) ? {} : (request.params ?? {})
  if (!isRecord(params)) return { title, subject: params }
  const name = nameIn(request)
  if (name === undefined) {
    const { _meta, ...subject } = params
    return { title, subject: ignored.strip(subject, name) }
  }
  const { _meta, name: _name, arguments: subject, ...rest } = params
  return { title, subject: ignored.strip(subject ?? {}, name), rest }
}

export function keyOf({ title, subject, rest }: Call): string {
  const key = canonical([title, subject, rest])
  return key.length > MAX_KEY ? createHash('sha256').update(key).digest('base64') : key
}

/** Where two calls of one title differ. `/..` leads from the arguments up to the other parameters. */
export function pathsBetween(recorded: Call, asked: Call, fits: (before: string, after: string) => boolean): string[] {
  return [
    ...firstOf(differences(recorded.subject, asked.subject, fits), MAX_PATHS),
    ...firstOf(differences(recorded.rest, asked.rest, fits, '/..'), MAX_PATHS),
  ].map(({ pointer }) => pointer)
}
