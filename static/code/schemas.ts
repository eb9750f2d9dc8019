/** Schemas for a plugin's settings, as schemastery and zod build them. */
import { callFunctionsIn } from './calls.ts'
import { keysOf, readKey, writeKey } from './heap.ts'
import type { Call, Machine } from './machine.ts'
import { isApi, join, joinAll, newShape, ref, UNKNOWN, valueOf, type Value } from './values.ts'

export const SCHEMA = /^(?:schema|npm:(?:zod|(?:@deepseek-ai\/)?schemastery)(?:\.(?:z|Schema))?)$/

/** A plugin's settings are what its schema's defaults say, until the user changes them. */
export function describeSetting(machine: Machine, receiver: Value, name: string, call: Call): Value {
  const [given = UNKNOWN] = call.args
  const schema = machine.api('schema')
  callFunctionsIn(machine, call, UNKNOWN)
  if (/parse/i.test(name)) return given
  if (name === 'default') return valueOf(given.texts, schema.refs, [])
  if (!/object/i.test(name)) return isApi(receiver, 'schema') ? receiver : schema
  const defaults = ref(newShape())
  for (const key of keysOf(given) ?? []) {
    const { texts, refs } = readKey(machine, given, key, call.offset)
    writeKey(
      machine,
      defaults,
      key,
      texts.length ? valueOf(texts, [], []) : joinAll(refs.filter(({ kind }) => kind === 'shape').map(ref)),
      call.offset,
    )
  }
  return join(schema, defaults)
}
