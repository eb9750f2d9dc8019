/** The parts of a stateless request that HTTP repeats in headers. A server refuses one that lacks them. */
import { dig, isRecord } from '../../evidence/values.ts'
import { type Message, nameIn } from '../rpc.ts'
import { revisionOf } from '../stateless.ts'

const IS_PLAIN = /^(?!=\?base64\?.*\?=$)[!-~](?:[ -~]*[!-~])?$/
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/

const encoded = (text: string): string =>
  text === '' || IS_PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`

function* markedIn(schema: unknown, value: unknown): Generator<[string, unknown]> {
  const name = dig(schema, 'x-mcp-header')
  if (typeof name === 'string' && HEADER_NAME.test(name)) yield [`mcp-param-${name}`, value]
  for (const [key, item] of isRecord(value) ? Object.entries(value) : []) {
    const inner = dig(schema, 'properties', key)
    if (inner) yield* markedIn(inner, item)
  }
}

export class Mirror {
  readonly #schemas = new Map<unknown, unknown>()

  /** A tool's schema says which of its arguments are repeated. */
  learn({ result }: Message): void {
    const tools = dig(result, 'tools')
    for (const tool of Array.isArray(tools) ? tools : []) this.#schemas.set(dig(tool, 'name'), dig(tool, 'inputSchema'))
  }

  headersFor(message: Message): Record<string, string> {
    const { method, params } = message
    const revision = revisionOf(message)
    if (revision === undefined) return {}
    const name = method === 'resources/read' ? dig(params, 'uri') : nameIn(message)
    const parts: [string, unknown][] = [
      ['mcp-protocol-version', revision],
      ['mcp-method', method],
      ['mcp-name', name],
      ...(method === 'tools/call' ? markedIn(this.#schemas.get(name), dig(params, 'arguments')) : []),
    ]
    return Object.fromEntries(parts.flatMap(([key, value]) => (value == null ? [] : [[key, encoded(String(value))]])))
  }
}
