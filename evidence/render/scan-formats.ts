/** Writes a scan's document for a terminal, as Markdown and as HTML. In each, a plugin's text stays text. */
import { styleText } from 'node:util'
import type { Outcome } from '../scan-report.ts'
import { printable } from '../text.ts'
import type { Block } from './scan-document.ts'

const COLOURS = { pass: 'green', warn: 'yellow', block: 'red', incomplete: 'magenta', error: 'red' } as const
const MAX_LABEL_WIDTH = 32

export function asTerminalText(blocks: readonly Block[], colour: boolean): string {
  const paint = (format: Parameters<typeof styleText>[0], text: string): string =>
    colour ? styleText(format, printable(text), { validateStream: false }) : printable(text)
  const lines = blocks.flatMap((block, index) => {
    switch (block.kind) {
      case 'title':
        return [...(index ? [''] : []), paint(['bold', COLOURS[block.tone]], block.text)]
      case 'heading':
        return ['', paint('bold', block.text)]
      case 'paragraph':
        return [...(index === blocks.length - 1 ? [''] : []), printable(block.text)]
      case 'facts': {
        const width = Math.min(MAX_LABEL_WIDTH, Math.max(...block.rows.map(([label]) => label.length)))
        return block.rows.map(([label, value]) => `  ${printable(label).padEnd(width)}  ${printable(value)}`)
      }
      case 'finding':
        return [
          `  ${paint(block.tone === 'pass' ? 'cyan' : COLOURS[block.tone], block.title)}`,
          `    ${printable(block.message)}`,
          ...(block.code ? [`    ${paint('dim', `| ${block.code}`)}`] : []),
          ...block.steps.map(step => `    > ${printable(step)}`),
        ]
    }
  })
  return `${lines.join('\n')}\n`
}

/** Besides markup, this stops bare addresses from becoming links and names from becoming mentions. */
const markdown = (text: string): string =>
  printable(text).replace(/[\\`*[\]<>|~&#$@!]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])|:(?=\/\/)|(?<=www)\.|^[-+=]/g, '\\$&')

export function asMarkdown(blocks: readonly Block[]): string {
  const parts = blocks.map(block => {
    switch (block.kind) {
      case 'title':
        return `# ${markdown(block.text)}`
      case 'heading':
        return `## ${markdown(block.text)}`
      case 'paragraph':
        return markdown(block.text)
      case 'facts':
        return block.rows.map(([label, value]) => `- **${markdown(label)}**: ${markdown(value)}`).join('\n')
      case 'finding': {
        const steps = block.steps.map((step, index) => `${index + 1}. ${markdown(step)}`).join('\n')
        return [
          `### ${markdown(block.title)}`,
          markdown(block.message),
          block.code && `> ${markdown(block.code)}`,
          steps,
        ]
          .filter(Boolean)
          .join('\n\n')
      }
    }
  })
  return `${parts.join('\n\n')}\n`
}

const html = (text: string): string => printable(text).replace(/[&<>"']/g, character => `&#${character.charCodeAt(0)};`)

const TONES: Record<Outcome, string> = {
  pass: '#2e8b57',
  warn: '#c98200',
  block: '#d23b3b',
  incomplete: '#9357c9',
  error: '#d23b3b',
}
const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin-top: 2.5rem } h2 { font-size: 1.1rem; margin: 1.6rem 0 .4rem }
h1, details { border-left: .3rem solid var(--tone); padding-left: .7rem }
th { text-align: left; vertical-align: top; width: 12rem; padding-right: 1rem }
details { margin: .6rem 0 } summary { cursor: pointer; font-weight: 600 } details p { margin: .3rem 0 }
pre { white-space: pre-wrap; background: #8882; padding: .5rem; border-radius: .3rem }
${Object.entries(TONES)
  .map(([tone, colour]) => `.${tone} { --tone: ${colour} }`)
  .join(' ')}
details.pass { --tone: #8888 }`

export function asHtml(blocks: readonly Block[]): string {
  const body = blocks.map(block => {
    switch (block.kind) {
      case 'title':
        return `<h1 class="${block.tone}">${html(block.text)}</h1>`
      case 'heading':
        return `<h2>${html(block.text)}</h2>`
      case 'paragraph':
        return `<p>${html(block.text)}</p>`
      case 'facts':
        return `<table>${block.rows.map(([label, value]) => `<tr><th scope="row">${html(label)}</th><td>${html(value)}</td></tr>`).join('')}</table>`
      case 'finding':
        return [
          `<details class="${block.tone}"${block.tone === 'pass' ? '' : ' open'}><summary>${html(block.title)}</summary>`,
          `<p>${html(block.message)}</p>`,
          block.code && `<pre>${html(block.code)}</pre>`,
          block.steps.length ? `<ol>${block.steps.map(step => `<li>${html(step)}</li>`).join('')}</ol>` : '',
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
<title>stakeout scan</title>
<style>${STYLE}</style>
</head>
<body>
${body.join('\n')}
</body>
</html>
`
}
