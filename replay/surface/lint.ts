import { clip } from '../../evidence/text.ts'
import { isRecord } from '../../evidence/values.ts'
import { findInjections } from '../../judge/injection.ts'
import type { Cassette } from '../cassette/reader.ts'
import { pointerTo } from '../json.ts'
import { titleOf } from '../rpc.ts'
import { holdsPlaceholder } from '../secrets/placeholders.ts'
import type { Redactor } from '../secrets/redactor.ts'
import { schemaFaults } from './schema-faults.ts'
import type { Item, Surface } from './surface.ts'
import { type Severity, WORDING_RULES } from './wording.ts'

export const SEVERITIES: readonly Severity[] = ['note', 'warning', 'error']

export interface LintFinding {
  rule: string
  severity: Severity
  /** Such as `tool echo`. */
  subject: string
  pointer: string
  message: string
  excerpt?: string
  /** In a cassette. */
  line?: number
}

type Fault = Omit<LintFinding, 'subject'>

const TOOL_NAME = /^[\w.-]{1,128}$/
const MAX_EXCERPT = 160
/** Pictures and the like, which no model reads as words. */
const NOT_WORDS = /\/(?:icons\/\d+\/src|data|blob)$/

function* faultsInText(text: string, pointer: string, isResult: boolean): Generator<Fault> {
  const excerptAt = (at: number, length = MAX_EXCERPT): string => clip(text.slice(at, at + length).trim(), MAX_EXCERPT)
  const seen = new Set<string>()
  for (const { rule, says, offset, length } of findInjections(text)) {
    const excerpt = excerptAt(offset, length)
    if (!seen.has(rule))
      yield { rule: `injection/${rule}`, severity: 'error', pointer, message: `The text ${says}.`, excerpt }
    seen.add(rule)
  }
  for (const { id, severity, says, pattern, inResults } of WORDING_RULES) {
    const match = isResult && !inResults ? null : pattern.exec(text)
    const excerpt = match ? excerptAt(Math.max(0, match.index - 20)) : ''
    if (match) yield { rule: `text/${id}`, severity, pointer, message: `The text ${says}.`, excerpt }
  }
  if (!isResult && holdsPlaceholder(text))
    yield { rule: 'text/secret', severity: 'warning', pointer, message: 'The text holds what looks like a secret.' }
}

/** A model reads a schema's field names, defaults and examples as well as its descriptions. */
function* faultsInWords(value: unknown, isResult = false, pointer = ''): Generator<Fault> {
  if (typeof value === 'string' && !(NOT_WORDS.test(pointer) && !value.includes(' ')))
    yield* faultsInText(value, pointer, isResult)
  if (typeof value !== 'object' || value === null) return
  for (const [key, item] of Object.entries(value)) {
    const inner = pointerTo(pointer, clip(key, MAX_EXCERPT))
    if (!Array.isArray(value)) yield* faultsInText(key.replaceAll('_', ' '), inner, isResult)
    yield* faultsInWords(item, isResult, inner)
  }
}

function* faultsInTool(
  { name, description, inputSchema, outputSchema }: Item,
  names: Set<unknown>,
  isStateless: boolean,
): Generator<Fault> {
  if (typeof name !== 'string' || name === '')
    yield { rule: 'tool/no-name', severity: 'error', pointer: '/name', message: 'The tool has no name.' }
  else if (names.has(name))
    yield { rule: 'tool/duplicate', severity: 'error', pointer: '/name', message: 'An earlier tool has this name.' }
  else if (!TOOL_NAME.test(name)) {
    const message = 'A name should be at most 128 ASCII letters, digits, dots, dashes and underscores.'
    yield { rule: 'tool/name', severity: 'warning', pointer: '/name', message }
  }
  names.add(name)
  if (typeof description !== 'string' || description.trim() === '')
    yield {
      rule: 'tool/no-description',
      severity: 'warning',
      pointer: '/description',
      message: 'The tool has no description.',
    }
  for (const [field, schema] of Object.entries({ inputSchema, ...(outputSchema !== undefined && { outputSchema }) }))
    for (const fault of schemaFaults(schema, isStateless && field === 'outputSchema'))
      yield { ...fault, pointer: `/${field}${fault.pointer}` }
}

const about = (subject: string, faults: Iterable<Fault>): LintFinding[] =>
  Array.from(faults, fault => ({ subject: clip(subject, 200), ...fault }))

/** Takes a redacted surface, since findings quote it. */
export function lintSurface({
  server,
  instructions,
  tools,
  prompts,
  resources,
  resourceTemplates,
  isStateless = false,
}: Surface): LintFinding[] {
  const names = new Set<unknown>()
  const nameOf = ({ name }: Item, at: number): string => (typeof name === 'string' && name ? name : `#${at + 1}`)
  const others = { prompt: prompts, resource: resources, template: resourceTemplates }
  return [
    ...about('server', faultsInWords({ ...(isRecord(server) && server), instructions })),
    ...tools.flatMap((tool, at) =>
      about(`tool ${nameOf(tool, at)}`, [...faultsInTool(tool, names, isStateless), ...faultsInWords(tool)]),
    ),
    ...Object.entries(others).flatMap(([kind, items]) =>
      items.flatMap((item, at) => about(`${kind} ${nameOf(item, at)}`, faultsInWords(item))),
    ),
  ]
}

/** Orders to the model in what a recorded server returned. */
export function lintResults(cassette: Cassette, redactor: Redactor): LintFinding[] {
  return cassette.exchanges
    .filter(({ method }) => ['tools/call', 'resources/read', 'prompts/get'].includes(method))
    .flatMap(exchange => {
      const { request, answer: line } = exchange
      const faults = faultsInWords(redactor.redact([request, cassette.answerOf(exchange)])[1], true)
      return about(redactor.redact(titleOf(request)), faults).map(finding => ({ ...finding, line }))
    })
}
