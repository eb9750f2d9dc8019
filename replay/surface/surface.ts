/** What a server offers to a model. */
import { dig, isRecord } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import type { Cassette } from '../cassette/reader.ts'
import { type Client, resultOf } from '../client.ts'
import { IgnoredPaths } from '../differences.ts'
import { canonical } from '../json.ts'
import { isRepeatable } from '../play/call.ts'
import { Catalogue } from '../play/catalogue.ts'
import { explainMiss } from '../play/miss.ts'
import { Shelf } from '../play/shelf.ts'
import { DISCOVER, ERROR_CODES, failure, type Message } from '../rpc.ts'
import { serverInfoIn } from '../stateless.ts'

export type Item = Record<string, unknown>

export interface Surface {
  server: unknown
  instructions?: unknown
  tools: Item[]
  prompts: Item[]
  resources: Item[]
  resourceTemplates: Item[]
  /** It speaks the revision of 2026-07-28, in which a tool's output need not be an object. */
  isStateless?: boolean
}

type Ask = (method: string, params?: object) => Promise<Message>

const MAX_PAGES = 1000
const MAX_ITEMS = 100_000

/** Follows the cursors to the end. @throws UserError if there is none. */
async function listAll(ask: Ask, method: string, field: string, mayLack: boolean): Promise<Item[]> {
  const items: Item[] = []
  const seen = new Set<string>()
  let firstPage: string | undefined
  for (let cursor: unknown; ;) {
    const answer = await ask(method, cursor === undefined ? undefined : { cursor })
    if (mayLack && cursor === undefined && dig(answer.error, 'code') === ERROR_CODES.noMethod) return items
    // An empty cursor is a cursor, but many servers mean the end by it, and then refuse it or start again.
    if (cursor === '' && (answer.error != null || canonical(dig(answer.result, field)) === firstPage)) return items
    const { [field]: page, nextCursor } = resultOf(method, answer)
    if (!Array.isArray(page)) throw new UserError(`${method} failed: its result has no list "${field}"`)
    if (items.length + page.length > MAX_ITEMS || seen.size === MAX_PAGES)
      throw new UserError(`${method} goes past the limit of ${MAX_PAGES} pages or ${MAX_ITEMS} entries`)
    for (const item of page) items.push(isRecord(item) ? item : {})
    if (nextCursor == null || (nextCursor === '' && cursor === '')) return items
    firstPage ??= canonical(page)
    if (seen.has(canonical(nextCursor)))
      throw new UserError(`${method} repeats a cursor on page ${seen.size + 1}, so the list would never end`)
    seen.add(canonical((cursor = nextCursor)))
  }
}

async function surfaceBy(ask: Ask, greeting: Item, toolsOnly: boolean): Promise<Surface> {
  const { capabilities, instructions } = greeting
  const optional = async (capability: string, method: string, field: string): Promise<Item[]> =>
    !toolsOnly && dig(capabilities, capability) ? listAll(ask, method, field, true) : []
  return {
    server: serverInfoIn(greeting),
    instructions,
    isStateless: greeting.supportedVersions !== undefined,
    // DSH lists tools whether or not the server has declared any.
    tools: await listAll(ask, 'tools/list', 'tools', !dig(capabilities, 'tools')),
    prompts: await optional('prompts', 'prompts/list', 'prompts'),
    resources: await optional('resources', 'resources/list', 'resources'),
    resourceTemplates: await optional('resources', 'resources/templates/list', 'resourceTemplates'),
  }
}

export async function liveSurface(client: Client, toolsOnly: boolean): Promise<Surface> {
  return surfaceBy((method, params) => client.request(method, params), await client.handshake(), toolsOnly)
}

/** The lists as a cassette first recorded them. @throws UserError if it lacks the tools, or a page of any list. */
export async function recordedSurface(cassette: Cassette, toolsOnly: boolean): Promise<Surface> {
  const catalogue = new Catalogue(new IgnoredPaths())
  for (const exchange of cassette.exchanges)
    if (isRepeatable(exchange.method)) catalogue.add(exchange, exchange.request)
  const shelf = new Shelf(catalogue, cassette.salt)
  const ask: Ask = async (method, params) => {
    const found = shelf.take({ method, params })
    const answer = 'exchange' in found ? cassette.answerOf(found.exchange) : undefined
    return answer ?? failure(0, ERROR_CODES.noMethod, 'reason' in found ? explainMiss(found) : 'It was withdrawn.')
  }
  const result = (await ask('initialize')).result ?? (await ask(DISCOVER)).result
  return surfaceBy(ask, isRecord(result) ? result : { capabilities: { tools: {} } }, toolsOnly)
}
