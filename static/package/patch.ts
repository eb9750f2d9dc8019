/** Reading a Cordis patch or row list. `!!js` stays text. */
import type { PatchRow } from '../../evidence/scan-report.ts'
import { isJsExpression } from '../../evidence/yaml.ts'
import { isRecord } from '../../evidence/values.ts'
import type { Site } from '../code/facts.ts'
import { textAt } from './manifest.ts'

export interface Row extends Site {
  action: PatchRow['action']
  id: string | undefined
  name: string | undefined
  fields: Record<string, unknown>
  /** Where a text of this row stands in the file. */
  offsetOf(text: string): number
}

/** Visits every scalar and `!!js` value, with the keys that lead to it and the map that holds it. */
export function visitLeaves(
  value: unknown,
  visit: (leaf: unknown, keys: string[], holder: unknown) => void,
  keys: string[] = [],
  holder?: unknown,
): void {
  if (isJsExpression(value) || !(isRecord(value) || Array.isArray(value))) return visit(value, keys, holder)
  for (const [key, inner] of Object.entries(value)) visitLeaves(inner, visit, [...keys, key], value)
}

export function rowsOf(file: string, text: string, data: unknown[]): Row[] {
  const uncommented = text.replace(/^[ \t]*#.*/gm, comment => ' '.repeat(comment.length))
  const rows: Row[] = []
  let cursor = 0
  const add = (fields: unknown, action: Row['action']): void => {
    if (!isRecord(fields)) return
    if (Array.isArray(fields.insert)) return fields.insert.forEach(row => add(row, 'insert'))
    const [id, name] = [textAt(fields, 'id'), textAt(fields, 'name')]
    const label = id ?? name ?? ''
    const found = uncommented.indexOf(label, cursor)
    const offset = found < 0 ? cursor : found
    cursor = offset + label.length
    const offsetOf = (part: string): number => Math.max(offset, uncommented.indexOf(part.trim().slice(0, 16), offset))
    rows.push({ file, offset, action, id, name, fields, offsetOf })
    const isGroup = fields.group || name?.endsWith('group')
    if (isGroup && Array.isArray(fields.config))
      for (const row of fields.config) add(row, action === 'entry' ? action : 'insert')
    // An included list can be patched in place.
    if (isRecord(fields.config) && Array.isArray(fields.config.patches))
      for (const row of fields.config.patches) add(row, 'replace')
  }
  const isList = /(?:^|[./])cordis\.ya?ml$/.test(file)
  for (const fields of data) add(fields, isList && textAt(fields, 'name') ? 'entry' : 'replace')
  return rows
}
