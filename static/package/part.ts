import type { Role } from '../../evidence/scan-report.ts'
import { isJsExpression } from '../../evidence/yaml.ts'
import { dig } from '../../evidence/values.ts'
import type { Fact, Site } from '../code/facts.ts'
import { HOLE, type Value } from '../code/values.ts'
import type { Row } from './patch.ts'
import type { ShellReading } from './shell.ts'

/** One program's worth of code, and what it does. */
export interface Part {
  role: Role
  facts: Fact[]
  scripts: { site: Site; reading: ShellReading }[]
  rows: Row[]
  /** What each `!!js` value may come to. */
  expressions: Map<unknown, Value>
}

/** The texts that a row's setting may come to. */
export const textsOf = (value: unknown, { expressions }: Part): readonly string[] =>
  typeof value === 'string' ? [value] : (expressions.get(value)?.texts ?? [])

export const isServerRow = ({ name }: Row): boolean => name?.endsWith('mcp-client') === true

/** The command line of an MCP server that runs on this machine. */
export function commandOfRow(row: Row, part: Part): string[] | undefined {
  const [command, args] = ['command', 'args'].map(key => dig(row.fields, 'config', key))
  if (!command || !isServerRow(row)) return undefined
  return [command, ...(Array.isArray(args) ? args : [])].map(word =>
    isJsExpression(word) ? (textsOf(word, part)[0] ?? HOLE) : String(word),
  )
}
