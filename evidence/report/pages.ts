/** The formats for people, each written a part of the document at a time. */
import { asHtml, asMarkdown, asTerminalText } from '../render/scan-formats.ts'
import { reportDocument } from './document.ts'
import type { Digest } from './survey.ts'

const TITLE = 'stakeout report'

export function* textPieces(digest: Digest, colour: boolean): Generator<string> {
  for (const part of reportDocument(digest)) yield asTerminalText(part, colour)
}

export function* markdownPieces(digest: Digest): Generator<string> {
  let gap = ''
  for (const part of reportDocument(digest)) {
    yield gap + asMarkdown(part)
    gap = '\n'
  }
}

export function* htmlPieces(digest: Digest): Generator<string> {
  const frame = asHtml([], TITLE)
  const start = frame.lastIndexOf('\n</body>')
  const end = frame.slice(start + 1)
  yield frame.slice(0, start)
  for (const part of reportDocument(digest)) yield asHtml(part, TITLE).slice(start, -end.length)
  yield end
}
