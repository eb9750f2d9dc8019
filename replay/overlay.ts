/**
 * Patches that switch a profile's MCP rows to a recorder or a replay, and back.
 *
 * The user's row is disabled, not replaced, and a new one stands in for it. The new row can then point to the old one's
 * values, so no secret is copied, and the way back needs no copy of anything.
 */
import { library } from '../evidence/libraries.ts'
import { rowPatchesOf } from '../evidence/profile.ts'
import { isJsExpression, type JsExpression } from '../evidence/yaml.ts'
import { dig, isRecord } from '../evidence/values.ts'
import { ROW_ID, UserError } from '../evidence/words.ts'
import { secretsOfUrl } from './secrets/known.ts'
import { Redactor } from './secrets/redactor.ts'
import { SERVER_NAME } from './surface/accepted.ts'

const MCP_CLIENT = '@deepseek-ai/dsh-mcp-client'
const OVERLAY_VERSION = 1

type Fields = Record<string, unknown>

export interface McpRow {
  id: string
  server: string
  fields: Fields
  config: Fields
}

export interface Switch {
  mode: 'record' | 'replay'
  /** Our command, up to the subcommand. */
  program: [string, ...string[]]
  /** What follows the subcommand for this server. */
  argumentsFor(server: string): string[]
  secrets: readonly string[]
}

export interface Layer {
  path: string
  text: string
  isBundle: boolean
}

/**
 * The enabled MCP rows once all layers are applied. A bundle's row is taken only if it is `wanted` by name: its stand-in
 * is the operator's, so the probe no longer charges it to the bundle.
 * @throws UserError for a row that cannot be switched.
 */
export function mcpRowsIn(layers: readonly Layer[], wanted: readonly string[]): { rows: McpRow[]; left: string[] } {
  const byId = new Map<unknown, Fields>()
  const ofBundles = new Set<unknown>()
  for (const { text, path, isBundle } of layers) {
    for (const { id, inserted, fields } of rowPatchesOf(text, path)) {
      const known = byId.get(id)
      if (inserted) byId.set(id ?? fields, fields)
      else if (known && (fields.name ?? known.name) === known.name) Object.assign(known, fields)
      if (inserted && isBundle) ofBundles.add(fields)
    }
  }
  const nameOf = ({ config, id }: Fields): string => String(dig(config, 'serverName') ?? id)
  const isTaken = (fields: Fields): boolean =>
    wanted.length > 0 ? wanted.includes(nameOf(fields)) : !ofBundles.has(fields)
  const enabled = [...byId.values()].filter(({ name, disabled }) => name === MCP_CLIENT && disabled !== true)
  return { rows: enabled.filter(isTaken).map(rowOf), left: enabled.filter(each => !isTaken(each)).map(nameOf) }
}

function rowOf(fields: Fields): McpRow {
  const { id, config } = fields
  const server = dig(config, 'serverName')
  if (typeof id === 'string' && isRecord(config) && typeof server === 'string' && SERVER_NAME.test(server))
    return { id, server, fields, config }
  throw new UserError(
    `The MCP row ${String(id ?? server)} needs an id and a plain serverName to be switched. Leave it out with --server.`,
  )
}

const js = (source: string): JsExpression => ({ __jsExpr: source })
const standInId = ({ id }: McpRow, mode: Switch['mode']): string => `${ROW_ID}-${mode}-${id}`

/** Reads one value from the user's own row when DSH starts. */
function referenceTo(row: McpRow, ...path: string[]): JsExpression {
  const steps = path.map(key => `[${JSON.stringify(key)}]`).join('')
  const source = `[...loader.entries()].find(row => row.options.id === ${JSON.stringify(row.id)}).options.config${steps}`
  const value = path.reduce<unknown>((at, key) => Reflect.get(Object(at), key), row.config)
  return js(isJsExpression(value) ? `eval(${source}.__jsExpr)` : source)
}

function referencesTo(row: McpRow, field: string): Fields {
  return Object.fromEntries(Object.keys(row.config[field] ?? {}).map(key => [key, referenceTo(row, field, key)]))
}

function recorderOfProcess(row: McpRow, own: string[], secrets: readonly string[]): Fields {
  const { command, args = [], env, cwd } = row.config
  const argv: unknown[] = [command, ...(Array.isArray(args) ? args : [])]
  const known = [...secrets, ...argv.flatMap(word => secretsOfUrl(String(word)))]
  const redacted = new Redactor('', known).redact(argv)
  const server = argv.map((word, at) => {
    if (word === redacted[at]) return word
    return at === 0 ? referenceTo(row, 'command') : referenceTo(row, 'args', String(at - 1))
  })
  const words = [...own, '--', ...server]
  const spelled = words.map(word => (isJsExpression(word) ? word.__jsExpr : JSON.stringify(word)))
  return {
    args: isJsExpression(args) ? js(`[${spelled.join(', ')}, ...${referenceTo(row, 'args').__jsExpr}]`) : words,
    env: isJsExpression(env) ? referenceTo(row, 'env') : referencesTo(row, 'env'),
    cwd,
  }
}

/** The URL and the headers travel in the environment, which other users cannot list. */
function recorderOfUrl(row: McpRow, own: string[]): Fields {
  if (isJsExpression(row.config.headers))
    throw new UserError(`The MCP row ${row.id} computes all its headers at once. Give each header its own value.`)
  const headers = Object.entries(referencesTo(row, 'headers'))
  const variable = (at: number): string => `STAKEOUT_MCP_HEADER_${at + 1}`
  return {
    args: [
      ...own,
      '--url',
      '${STAKEOUT_MCP_URL}',
      ...headers.flatMap(([name], at) => ['--header', `${name}: \${${variable(at)}}`]),
    ],
    env: Object.fromEntries([
      ['STAKEOUT_MCP_URL', referenceTo(row, 'url')],
      ...headers.map(([, value], at) => [variable(at), value]),
    ]),
  }
}

function standIn(row: McpRow, { mode, program: [command, ...start], argumentsFor, secrets }: Switch): Fields {
  const { transport, toolCallTimeoutMs, failOnStartupError, reconnect } = row.config
  const own = [...start, mode, ...argumentsFor(row.server)]
  const recorder = (): Fields =>
    transport === 'stdio' ? recorderOfProcess(row, own, secrets) : recorderOfUrl(row, own)
  // A replay that started again would give used recordings out a second time.
  const launch =
    mode === 'replay'
      ? { args: own, failOnStartupError: true, reconnect: { enabled: false } }
      : { ...recorder(), failOnStartupError, reconnect }
  return {
    ...row.fields,
    id: standInId(row, mode),
    config: { serverName: row.server, transport: 'stdio', command, ...launch, toolCallTimeoutMs },
  }
}

function patchText(purpose: string, patch: Fields[]): string {
  const { stringify } = library('yaml')
  const tag = {
    tag: 'tag:yaml.org,2002:js',
    identify: isJsExpression,
    resolve: js,
    stringify: ({ value }: { value?: unknown }) => JSON.stringify((value as JsExpression).__jsExpr),
  }
  const body = stringify(patch, { customTags: [tag], aliasDuplicateObjects: false, lineWidth: 0 })
  return `# ${ROW_ID} overlay, version ${OVERLAY_VERSION}: ${purpose}\n${body}`
}

export function overlayOf(rows: readonly McpRow[], how: Switch): { overlay: string; recovery: string } {
  return {
    overlay: patchText(`switches MCP rows to ${how.mode}`, [
      ...rows.map(({ id }) => ({ id, disabled: true })),
      { insert: rows.map(row => standIn(row, how)) },
    ]),
    recovery: patchText(
      'undoes the overlay of the same name',
      rows.flatMap(row => [
        { id: standInId(row, how.mode), disabled: true },
        { id: row.id, disabled: row.fields.disabled ?? false },
      ]),
    ),
  }
}
