/** JSON-RPC messages, checked only as far as routing needs: a recorder must keep what an SDK would refuse. */
import { attempt } from '../evidence/disk.ts'
import { dig, isRecord } from '../evidence/values.ts'
import { parseExact } from './json.ts'

export type Id = string | number

export interface Message {
  jsonrpc?: unknown
  id?: Id | null
  method?: string
  params?: unknown
  result?: unknown
  error?: unknown
}

export type Notice = Message & { method: string }
export type Request = Notice & { id: Id }
export type Send = (message: Message) => void

export const MAX_FRAME_BYTES = 128 * 1024 * 1024
const CANCELLED = 'notifications/cancelled'
export const DISCOVER = 'server/discover'
export const INITIALIZED = 'notifications/initialized'
export const PROGRESS = 'notifications/progress'
/** MCP keeps the codes from -32000 to -32099 for itself, so a miss lies outside them. */
export const ERROR_CODES = { parse: -32700, invalid: -32600, noMethod: -32601, internal: -32603, miss: -31090 } as const

export const isId = (value: unknown): value is Id => typeof value === 'string' || typeof value === 'number'

export function isMessage(value: unknown): value is Message {
  if (!isRecord(value) || !(value.id == null || isId(value.id))) return false
  return value.method === undefined ? 'result' in value || 'error' in value : typeof value.method === 'string'
}

export const isNotice = (message: Message): message is Notice => message.method !== undefined
export const isRequest = (message: Message): message is Request => isNotice(message) && isId(message.id)

/** The message or batch in a line or body, or `undefined` if it holds anything else. */
export function parseFrame(text: string): Message | Message[] | undefined {
  const value = attempt(() => parseExact(text.trim()))
  return isMessage(value) || (Array.isArray(value) && value.length > 0 && value.every(isMessage)) ? value : undefined
}

export const messagesIn = (text: string): Message[] => [parseFrame(text) ?? []].flat()

export const progressTokenOf = ({ params }: Message): unknown => dig(params, '_meta', 'progressToken')

/** The id of the request that this message withdraws. */
export const cancelledBy = ({ method, params }: Message): unknown =>
  method === CANCELLED ? dig(params, 'requestId') : undefined

export const cancellation = (requestId: unknown, reason?: unknown): Notice => ({
  jsonrpc: '2.0',
  method: CANCELLED,
  params: { requestId, reason },
})

/** The tool or prompt that a request names. */
export function nameIn({ method, params }: Message): string | undefined {
  const name = method === 'tools/call' || method === 'prompts/get' ? dig(params, 'name') : undefined
  return typeof name === 'string' ? name : undefined
}

export function titleOf(notice: Notice): string {
  const name = nameIn(notice)
  return name === undefined ? notice.method : `${notice.method} ${name}`
}

export const success = (id: Id, result: unknown): Message => ({ jsonrpc: '2.0', id, result })

export function failure(id: Id | null, code: number, message: string, data?: unknown): Message {
  return { jsonrpc: '2.0', id, error: { code, message, data } }
}

/** The answer to a text that holds no message. */
export function refusalOf(text: string | undefined): Message {
  const isJson = attempt(() => JSON.parse(text ?? '') as unknown) !== undefined
  return failure(null, ERROR_CODES[isJson ? 'invalid' : 'parse'], 'That is not a JSON-RPC message of at most 128 MiB.')
}

/** A protocol error, or a tool's own. */
export const isFailure = ({ error, result }: Message): boolean => error != null || dig(result, 'isError') === true

export const isHandshake = (method: string): boolean => method === 'initialize' || method === DISCOVER
