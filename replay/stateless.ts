/** What MCP's revision of 2026-07-28 puts in `_meta`, in place of a handshake and a session. */
import { dig, isRecord } from '../evidence/values.ts'
import type { Id, Message } from './rpc.ts'

const REVISION = '2026-07-28'
const VERSION = 'io.modelcontextprotocol/protocolVersion'
const SUBSCRIPTION = 'io.modelcontextprotocol/subscriptionId'

/** The revision that a request names for itself. Only a stateless one does. */
export function revisionOf({ params }: Message): string | undefined {
  const revision = dig(params, '_meta', VERSION)
  return typeof revision === 'string' ? revision : undefined
}

export const metaFor = (clientInfo: object): object => ({
  [VERSION]: REVISION,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
})

/** From the result of either kind of handshake. */
export const serverInfoIn = (result: unknown): unknown =>
  dig(result, 'serverInfo') ?? dig(result, '_meta', 'io.modelcontextprotocol/serverInfo')

/** The id of the `subscriptions/listen` request that a message belongs to. */
export const subscriptionOf = ({ params, result }: Message): unknown => dig(params ?? result, '_meta', SUBSCRIPTION)

export function inSubscription(message: Message, id: Id | null | undefined): Message {
  const part = message.method === undefined ? 'result' : 'params'
  const content = message[part]
  if (subscriptionOf(message) === undefined || !isRecord(content)) return message
  return { ...message, [part]: { ...content, _meta: { ...(content._meta as object), [SUBSCRIPTION]: id } } }
}
