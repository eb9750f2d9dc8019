/** Checks a tool's schema against its dialect. The schema is only ever data here: it is not compiled. */
import { Ajv } from 'ajv'
import { Ajv2019 } from 'ajv/dist/2019.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { getOrCreate, isRecord } from '../../evidence/values.ts'
import { leavesOf } from '../json.ts'
import { resolveReference } from './references.ts'
import type { Severity } from './wording.ts'

export interface SchemaFault {
  rule: string
  severity: Severity
  pointer: string
  message: string
}

const DIALECTS = { 'draft-07': Ajv, 'draft/2019-09': Ajv2019, 'draft/2020-12': Ajv2020 }
/** MCP's, for a schema that names none. */
const DEFAULT_DIALECT = 'draft/2020-12'
const validators = new Map<string, Ajv>()

function* dialectFaults({ $schema = DEFAULT_DIALECT, ...schema }: Record<string, unknown>): Generator<SchemaFault> {
  const [name, Validator] = Object.entries(DIALECTS).find(([each]) => String($schema).includes(each)) ?? []
  if (!name || !Validator) {
    const message = 'The dialect is not draft-07, 2019-09 or 2020-12, so the schema went unchecked.'
    return yield { rule: 'schema/dialect', severity: 'warning', pointer: '/$schema', message }
  }
  const validator = getOrCreate(validators, name, () => new Validator({ logger: false }))
  const [error] = validator.validateSchema(schema) ? [] : (validator.errors ?? [])
  if (error) {
    const message = `This is not valid JSON Schema: it ${error.message}.`
    yield { rule: 'schema/invalid', severity: 'error', pointer: error.instancePath, message }
  }
}

export function* schemaFaults(schema: unknown, mayBeAnyType: boolean): Generator<SchemaFault> {
  if (!isRecord(schema) || (schema.type !== 'object' && !mayBeAnyType)) {
    const message = 'The schema must have the type "object", or clients refuse the whole list.'
    yield { rule: 'schema/not-object', severity: 'error', pointer: '', message }
  }
  if (!isRecord(schema)) return
  yield* dialectFaults(schema)
  for (const [pointer, leaf] of leavesOf(schema)) {
    if (!pointer.endsWith('/$ref') || typeof leaf !== 'string') continue
    if (!leaf.startsWith('#'))
      yield { rule: 'schema/remote-reference', severity: 'warning', pointer, message: 'It points outside the schema.' }
    else if (leaf.startsWith('#/') && resolveReference(schema, leaf) === undefined)
      yield { rule: 'schema/broken-reference', severity: 'error', pointer, message: 'It points to nothing.' }
  }
  const { required, properties } = schema
  if (!Array.isArray(required) || !isRecord(properties) || schema.allOf || schema.$ref) return
  for (const [at, name] of required.entries()) {
    if (Object.hasOwn(properties, String(name))) continue
    const message = 'A required field is not among the properties.'
    yield { rule: 'schema/unknown-required', severity: 'warning', pointer: `/required/${at}`, message }
  }
}
