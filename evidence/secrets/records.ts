/** From 0.1.1 DSH stores records beside its named keys: a key with its variables, or what a sign-in has granted. */
import { isRecord } from '../values.ts'
import { isSecret } from './catalogue.ts'

const MAX_DEPTH = 8
/** A grant is in its owner's format, where these bare words name OAuth's two tokens. */
const TOKEN_FIELD = /^(?:access|refresh)$/

function entriesBelow(key: string, field: string, value: unknown, depth: number): [string, string][] {
  if (typeof value === 'string')
    return TOKEN_FIELD.test(field) || isSecret(field, value) || value.includes('://')
      ? [[`${key}.${field}`, value]]
      : []
  if (depth === MAX_DEPTH) return []
  if (Array.isArray(value)) return value.flatMap(each => entriesBelow(key, field, each, depth + 1))
  return isRecord(value)
    ? Object.entries(value).flatMap(([name, each]) => entriesBelow(key, name, each, depth + 1))
    : []
}

/** A record's secrets and URLs as names and values, such as `llm-pi-ai/openai-codex.refresh`. */
export const entriesOfRecord = (key: string, record: unknown): [string, string][] => entriesBelow(key, '', record, 0)
