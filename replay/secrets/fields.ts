/** The name that speaks for each value in JSON data. It is not always the value's own key. */
import { dig } from '../../evidence/values.ts'
import { hasClaim, RANDOM } from './names.ts'

export interface Place {
  name: string
  /** The headings of the table that the value is, or is a row of. */
  columns?: string[]
}

/** Every value directly under this name is a secret, whatever its key. */
const ALL_SECRET = 'passwords'
/** As in `{ name: 'DB_PASSWORD', value: … }` and `{ ParameterKey, ParameterValue }`. */
const LABEL_FIELD = /(?:name|key)$/i
const VALUE_FIELD = /value$/i
const HEADINGS = /^(?:columns|column_?[nN]ames|headers?|fields)$/

function headingsIn(list: unknown): string[] | undefined {
  if (!Array.isArray(list)) return undefined
  const names = list.map(item => dig(item, 'name') ?? item)
  const areNames = names.every(name => typeof name === 'string' && !/^\d/.test(name) && !RANDOM.test(name))
  return areNames && names.some(hasClaim) ? (names as string[]) : undefined
}

/** `--token VALUE` among arguments, `['Authorization', VALUE]`, and rows under a row of headings. */
export function itemNames(list: unknown[], name: string, columns?: string[]): (at: number) => Place {
  // A list of pairs starts with a name and its value, and those are no headings.
  const isPairs = Array.isArray(list[0]) && list[0].length === 2 && hasClaim(list[0][0])
  const headings = columns || isPairs || !Array.isArray(list[0]) ? undefined : headingsIn(list[0])
  return at => {
    if (Array.isArray(list[at])) return { name, columns: columns ?? (at > 0 ? headings : undefined) }
    if (columns?.length === list.length) return { name: columns[at] ?? name }
    const before = list[at - 1]
    const isName =
      typeof before === 'string' &&
      (/^--[\w-]+$/.test(before) || (list.length === 2 && /^(?:authorization|x-[\w-]+)$/i.test(before)))
    return { name: isName ? before : name }
  }
}

/** A name beside a value, a map of secrets, a Kubernetes Secret, and rows beside their columns. */
export function fieldNames(record: Record<string, unknown>, name: string): (key: string) => Place {
  const beside = (pattern: RegExp): unknown[] =>
    Object.keys(record).flatMap(key => (pattern.test(key) ? [record[key]] : []))
  let label: string | undefined
  let headings: { columns?: string[] } | undefined
  return key => {
    const item = record[key]
    if (typeof item === 'string') {
      if (name === ALL_SECRET) return { name: 'password' }
      if (name === 'secrets' && /\d/.test(item) && !/name|id$|key$/i.test(key))
        return { name: hasClaim(key) ? key : 'secret' }
    }
    if (record.kind === 'Secret' && (key === 'data' || key === 'stringData')) return { name: ALL_SECRET }
    if (Array.isArray(item) && Array.isArray(item[0]))
      return { name: key, ...(headings ??= { columns: beside(HEADINGS).map(headingsIn).find(Boolean) }) }
    if (!VALUE_FIELD.test(key) || hasClaim(key)) return { name: key }
    return { name: (label ??= beside(LABEL_FIELD).find(hasClaim) ?? (beside(LABEL_FIELD).length > 0 ? key : name)) }
  }
}
