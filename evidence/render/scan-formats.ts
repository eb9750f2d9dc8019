/** Writes a document for a terminal, as Markdown and as HTML. In each, a plugin's text stays text. */
import { styleText } from 'node:util'
import { plural, printable } from '../text.ts'
import type { Block, Cell, Fact } from './blocks.ts'
import { PAGE_STYLE } from './page-style.ts'

type Chart = Extract<Block, { kind: 'chart' }>

const COLOURS = { pass: 'green', warn: 'yellow', block: 'red', incomplete: 'magenta', error: 'red' } as const
const MAX_COLUMN_WIDTH = 32
const SPARKS = '·▁▂▃▄▅▆▇█'

const cellText = (cell: Cell): string => (typeof cell === 'number' ? plural(cell, '').replace(/ s?$/, '') : cell)
const isNumeric = (rows: readonly Cell[][], column: number): boolean => typeof rows[0]?.[column] === 'number'

/** Each bar's share of the tallest. */
function heightsOf({ bars }: Chart): number[] {
  const tallest = Math.max(1, ...bars.map(({ size }) => size))
  return bars.map(({ size }) => Math.max(0, size) / tallest)
}

const sparkline = (chart: Chart): string =>
  heightsOf(chart)
    .map(height => SPARKS[Math.ceil(height * (SPARKS.length - 1))])
    .join('')

/** Lines up the cells, and numbers on their right. */
function columns(indent: string, rows: readonly Cell[][], head: string[][] = []): string[] {
  const texts = [...head, ...rows].map(row => row.map(cell => printable(cellText(cell))))
  const widths = (texts[0] ?? []).map((_, column) =>
    Math.min(
      MAX_COLUMN_WIDTH,
      texts.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    ),
  )
  const pad = (text: string, column: number): string =>
    text[isNumeric(rows, column) ? 'padStart' : 'padEnd'](widths[column] ?? 0)
  return texts.map(row => indent + row.map(pad).join('  ').trimEnd())
}

const factLines = (indent: string, facts: readonly Fact[]): string[] =>
  columns(
    indent,
    facts.flatMap(([label, value, items = []]) => [[label, value], ...items.map(item => ['', `  ${item}`])]),
  )

export function asTerminalText(blocks: readonly Block[], colour: boolean): string {
  const paint = (format: Parameters<typeof styleText>[0], text: string): string =>
    colour ? styleText(format, printable(text), { validateStream: false }) : printable(text)
  const lines = blocks.flatMap((block, index): string[] => {
    switch (block.kind) {
      case 'title':
        return [...(index ? [''] : []), paint(['bold', COLOURS[block.tone]], block.text)]
      case 'heading':
        return ['', paint('bold', block.text)]
      case 'subheading':
        return [` ${paint('cyan', block.text)}`]
      case 'paragraph':
        return [...(index === blocks.length - 1 ? [''] : []), printable(block.text)]
      case 'facts':
        return factLines('  ', block.rows)
      case 'figures':
        return ['', ...factLines('  ', block.items)]
      case 'table':
        return columns('  ', block.rows, [block.head]).map((line, row) => (row === 0 ? paint('dim', line) : line))
      case 'chart':
        return ['', `  ${sparkline(block)}`, `  ${paint('dim', block.caption)}`]
      case 'finding':
        return [
          `  ${paint(block.tone === 'pass' ? 'cyan' : COLOURS[block.tone], block.title)}`,
          `    ${printable(block.message)}`,
          ...(block.code ? [`    ${paint('dim', `| ${block.code}`)}`] : []),
          ...block.steps.map(step => `    > ${printable(step)}`),
          ...factLines('    ', block.rows ?? []),
        ]
    }
  })
  return `${lines.join('\n')}\n`
}

/** Besides markup, this stops bare addresses from becoming links and names from becoming mentions. */
const markdown = (text: string): string =>
  printable(text)
    .trim()
    .replace(
      /[\\`*[\]<>|~&#$@!]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d{1,9})[.)](?= |$)/gi,
      '\\$&',
    )

const markdownFacts = (rows: readonly Fact[]): string =>
  rows
    .flatMap(([label, value, items = []]) => [
      `- **${markdown(label)}**: ${markdown(cellText(value))}`,
      ...items.map(item => `  - ${markdown(item)}`),
    ])
    .join('\n')

const markdownRow = (cells: readonly Cell[]): string => `| ${cells.map(cell => markdown(cellText(cell))).join(' | ')} |`

export function asMarkdown(blocks: readonly Block[]): string {
  const parts = blocks.map((block): string => {
    switch (block.kind) {
      case 'title':
        return `# ${markdown(block.text)}`
      case 'heading':
        return `## ${markdown(block.text)}`
      case 'subheading':
        return `### ${markdown(block.text)}`
      case 'paragraph':
        return markdown(block.text)
      case 'facts':
        return markdownFacts(block.rows)
      case 'figures':
        return markdownFacts(block.items)
      case 'table': {
        const rule = block.head.map((_, column) => (isNumeric(block.rows, column) ? '--:' : '---'))
        return [markdownRow(block.head), `| ${rule.join(' | ')} |`, ...block.rows.map(markdownRow)].join('\n')
      }
      case 'chart':
        return `${markdown(block.caption)}: \`${sparkline(block)}\``
      case 'finding': {
        const steps = block.steps.map((step, index) => `${index + 1}. ${markdown(step)}`).join('\n')
        return [
          `### ${markdown(block.title)}`,
          markdown(block.message),
          block.code && `> ${markdown(block.code)}`,
          steps,
          markdownFacts(block.rows ?? []),
        ]
          .filter(Boolean)
          .join('\n\n')
      }
    }
  })
  return `${parts.join('\n\n')}\n`
}

const html = (cell: Cell): string =>
  printable(cellText(cell)).replace(/[&<>"']/g, character => `&#${character.charCodeAt(0)};`)

function htmlFacts(facts: readonly Fact[]): string {
  const rows = facts.map(([label, value, items]) => {
    const list = items ? `<ul>${items.map(item => `<li>${html(item)}</li>`).join('')}</ul>` : ''
    return `<tr><th scope="row">${html(label)}</th><td>${html(value)}${list}</td></tr>`
  })
  return `<table>${rows.join('')}</table>`
}

function htmlTable(head: readonly string[], rows: readonly Cell[][]): string {
  const row = (tag: 'th' | 'td', cells: readonly Cell[]): string =>
    `<tr>${cells.map((cell, column) => `<${tag}${isNumeric(rows, column) ? ' class="number"' : ''}>${html(cell)}</${tag}>`).join('')}</tr>`
  return `<div class="rows"><table><thead>${row('th', head)}</thead><tbody>${rows.map(cells => row('td', cells)).join('')}</tbody></table></div>`
}

function htmlChart(chart: Chart): string {
  const heights = heightsOf(chart)
  const bars = chart.bars.map(({ label, size, marked }, at) => {
    const percent = Math.max(size > 0 ? 6 : 0, Math.round((heights[at] ?? 0) * 100))
    return `<i${marked ? ' class="warn"' : ''} style="height:${percent}%" title="${html(label)}"></i>`
  })
  const key = chart.bars.some(({ marked }) => marked) ? '. Amber marks flagged ones.' : ''
  return `<figure><figcaption>${html(chart.caption)}${key}</figcaption><div>${bars.join('')}</div></figure>`
}

export function asHtml(blocks: readonly Block[], name = 'stakeout scan'): string {
  const body = blocks.map((block): string => {
    switch (block.kind) {
      case 'title':
        return `<h1 class="${block.tone}">${html(block.text)}</h1>`
      case 'heading':
        return `<h2>${html(block.text)}</h2>`
      case 'subheading':
        return `<h3>${html(block.text)}</h3>`
      case 'paragraph':
        return `<p>${html(block.text)}</p>`
      case 'facts':
        return htmlFacts(block.rows)
      case 'figures':
        return `<dl>${block.items.map(([label, value]) => `<div><dt>${html(label)}</dt><dd>${html(value)}</dd></div>`).join('')}</dl>`
      case 'table':
        return htmlTable(block.head, block.rows)
      case 'chart':
        return htmlChart(block)
      case 'finding':
        return [
          `<details class="${block.tone}"${block.tone === 'pass' ? '' : ' open'}><summary>${html(block.title)}</summary>`,
          `<p>${html(block.message)}</p>`,
          block.code && `<pre>${html(block.code)}</pre>`,
          block.steps.length ? `<ol>${block.steps.map(step => `<li>${html(step)}</li>`).join('')}</ol>` : '',
          block.rows ? htmlFacts(block.rows) : '',
          '</details>',
        ].join('')
    }
  })
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${html(name)}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<header>${html(name)}</header>
${body.join('\n')}
</body>
</html>
`
}
