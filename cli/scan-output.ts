/** What `scan` and `compare` share. */
import { writeFileSync } from 'node:fs'
import type { Command } from 'commander'
import type { Block } from '../evidence/render/scan-document.ts'
import { asHtml, asMarkdown, asTerminalText } from '../evidence/render/scan-formats.ts'
import { printableJson } from '../evidence/text.ts'

export const EXIT = { passed: 0, failed: 1, error: 2, incomplete: 3 } as const

export interface OutputOptions {
  format: 'text' | 'json' | 'markdown' | 'html' | 'sarif'
  output?: string
  registry?: string
  dependencies: boolean
}

export function withOutputOptions(command: Command, ...moreFormats: OutputOptions['format'][]): Command {
  return command
    .addOption(
      command
        .createOption('--format <format>')
        .choices(['text', 'json', 'markdown', 'html', ...moreFormats])
        .default('text'),
    )
    .option('-o, --output <file>', 'write the report to a file')
    .option('--registry <url>', "the npm registry; by default, npm's own setting")
    .option('--no-dependencies', 'leave installed dependencies unscanned')
}

/** `data` is for the formats that programs read, and `document` for those that people do. */
export function emit({ format, output }: OutputOptions, data: unknown, document: Block[]): void {
  const colour = output === undefined && process.stdout.isTTY && process.stdout.hasColors()
  const writers = {
    text: () => asTerminalText(document, colour),
    markdown: () => asMarkdown(document),
    html: () => asHtml(document),
  }
  const text = format === 'json' || format === 'sarif' ? `${printableJson(data)}\n` : writers[format]()
  if (output === undefined) process.stdout.write(text)
  else writeFileSync(output, text)
}
