/** Finds the secrets in a column that its heading names: CSV, a database's or a command's table, and SQL's `INSERT`. */
import { MENTION } from '../../evidence/secrets/catalogue.ts'
import { type Span, spansOf } from './named-values.ts'
import { hasClaim } from './names.ts'

type Cells = (line: string) => Span[]

const MAX_HEADER = 4000
const RULE = /^[\s|+:=─┼├┤-]*[=─-]{3}[\s|+:=─┼├┤-]*$/
const HEADING = /^(?:[A-Za-z_#][\w .()/-]{0,63})?$/
const INSERT = /\bINSERT\s+INTO\s+[^\s(]{1,200}\s*\(([^()]{1,4000})\)\s*VALUES\s*/gi
const sqlToken = /\s*(?:'((?:[^'\\]|''|\\.){0,20000})'|[^\s(),;']+|[(),])/y

function cellOf(start: number, raw: string): Span {
  const trimmed = raw.trim()
  const quote = Number(trimmed.length > 1 && /^["'`]/.test(trimmed) && trimmed.endsWith(trimmed[0] ?? ''))
  return { start: start + raw.indexOf(trimmed) + quote, value: trimmed.slice(quote, trimmed.length - quote) }
}

function delimitedBy(delimiter: string): Cells {
  return line => {
    const cells: Span[] = []
    for (let start = 0, end = 0; end < line.length; start = end + 1) {
      let from = start
      // A doubled quote closes and opens again.
      while (line[from] === '"') from = line.indexOf('"', from + 1) + 1 || line.length
      end = line.indexOf(delimiter, from)
      if (end < 0) end = line.length
      cells.push(cellOf(start, line.slice(start, end)))
    }
    return cells
  }
}

const aligned: Cells = line => [...line.matchAll(/\S+(?: \S+){0,200}/g)].map(({ 0: raw, index }) => cellOf(index, raw))

/** Code has lists too, but with a space after each comma, or a comma at the end. */
function cellsFor(header: string): Cells | undefined {
  const delimiter = /[|│]|(?<=\S)\t(?=\S)|(?<=\S)[,;](?=\S)/.exec(header)?.[0]
  return delimiter ? delimitedBy(delimiter) : /^\S.*\S {2,}\S/.test(header) ? aligned : undefined
}

interface Table {
  cells: Cells
  headings: string[]
}

function tableAt(line: string, above: string): Table | undefined {
  const cells = line.length < MAX_HEADER && MENTION.test(line) ? cellsFor(line) : undefined
  const headings = cells?.(line).map(({ value }) => value) ?? []
  const isHeader = headings.length > 1 && headings.some(hasClaim) && headings.every(each => HEADING.test(each))
  // Otherwise it is a row of a table that began above.
  return cells && isHeader && cells(above).length !== headings.length ? { cells, headings } : undefined
}

function inColumns(text: string): Span[] {
  const spans: Span[] = []
  let table: Table | undefined
  let above = ''
  let next = 0
  for (const line of text.split('\n')) {
    const at = next
    next += line.length + 1
    if (line.length < MAX_HEADER && /^[^\w]*$/.test(line) && RULE.test(line.slice(0, 80))) continue
    const row = table?.cells(line) ?? []
    if (row.length < 2 || !table) table = tableAt(line, above)
    else if (row.length === table.headings.length)
      for (const [column, { start, value }] of row.entries())
        spans.push(...spansOf(table.headings[column] ?? '', at + start, value))
    above = line
  }
  return spans
}

function inInserts(text: string): Span[] {
  const spans: Span[] = []
  let done = 0
  for (const { 0: lead, 1: list = '', index } of text.matchAll(INSERT)) {
    const names = list.split(',').map(name => name.replace(/\W/g, ''))
    if (index < done || !names.some(hasClaim)) continue
    let [depth, column] = [0, 0]
    sqlToken.lastIndex = index + lead.length
    for (let token; (token = sqlToken.exec(text));) {
      const [raw, value] = token
      const sign = raw.trim()
      if (sign === '(' && depth++ === 0) column = 0
      else if (sign === ')') depth--
      else if (sign === ',') column += Number(depth === 1)
      else if (depth < 1) break
      else if (value) spans.push(...spansOf(names[column] ?? '', sqlToken.lastIndex - 1 - value.length, value))
      done = sqlToken.lastIndex
    }
  }
  return spans
}

export const tableSecretsIn = (text: string): Span[] => [...inColumns(text), ...inInserts(text)]

/** The values in the YAML of a Kubernetes Secret, which may have any names. */
export function manifestSecretsIn(text: string): Span[] {
  if (!text.includes('kind: Secret')) return []
  const spans: Span[] = []
  let at = 0
  for (const manifest of text.split(/^(?=---|- apiVersion:)/m)) {
    let indent = Infinity
    const isSecret = /^[ -]*kind: Secret\r?$/m.test(manifest)
    for (const { 0: line, 1: lead = '', 2: value = '', index } of isSecret
      ? manifest.matchAll(/^( *)[\w.-]+: ?(.*)/gm)
      : []) {
      const cell = cellOf(at + index + line.length - value.length, value)
      if (lead.length > indent) spans.push(...spansOf('password', cell.start, cell.value))
      else indent = /^ *(?:data|stringData):$/.test(line) ? lead.length : Infinity
    }
    at += manifest.length
  }
  return spans
}
