/** The parts of a document for people, apart from how any format writes them. */
import type { Outcome } from '../scan-report.ts'

export type Cell = string | number
/** `items` are listed below the value. */
export type Fact = [label: string, value: Cell, items?: string[]]

/** Every text in a block may come from a plugin, and each format escapes all of it. */
export type Block =
  | { kind: 'title'; text: string; tone: Outcome }
  | { kind: 'heading' | 'subheading' | 'paragraph'; text: string }
  | { kind: 'facts'; rows: Fact[] }
  | { kind: 'figures'; items: Fact[] }
  | { kind: 'table'; head: string[]; rows: Cell[][] }
  | { kind: 'chart'; caption: string; bars: { label: string; size: number; marked: boolean }[] }
  | { kind: 'finding'; tone: Outcome; title: string; message: string; code: string; steps: string[]; rows?: Fact[] }

/** Each of these three gives nothing where there is nothing to show. */
export const section = (text: string, blocks: Block[]): Block[] =>
  blocks.length ? [{ kind: 'heading', text }, ...blocks] : []

export const table = (head: string[], rows: Cell[][]): Block[] => (rows.length ? [{ kind: 'table', head, rows }] : [])

export function facts(rows: [string, string | undefined, string[]?][]): Block[] {
  const given = rows.filter((row): row is [string, string, string[]?] => Boolean(row[1]))
  return given.length ? [{ kind: 'facts', rows: given }] : []
}
