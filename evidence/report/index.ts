/** Audit reports: from state folders, a filter and a format to pieces of text. */
import { asCsv } from './csv.ts'
import type { ReportFormat } from './formats.ts'
import { asJson } from './json.ts'
import { htmlPieces, markdownPieces, textPieces } from './pages.ts'
import { sarifPieces } from './sarif.ts'
import type { ReportFilter } from './selection.ts'
import { type Source, localSource } from './sources.ts'
import { type Digest, type Pieces, Survey } from './survey.ts'

export { REPORT_FILES, REPORT_FORMATS, type ReportFormat } from './formats.ts'
export type { Digest, ReportFilter, Source }

/** Where the text goes: a `terminal` gets colour, and a CSV `file` the mark that spreadsheets look for. */
export type Medium = 'file' | 'pipe' | 'terminal'

function* fromDigest(survey: Survey, write: (digest: Digest) => Iterable<string>): Pieces {
  const digest = yield* survey.finish()
  yield* write(digest)
  return digest
}

/**
 * The report, read from disk as its pieces are taken, so that memory does not grow with the events. A piece may be
 * empty: it marks a point at which a server can let other work run. The generator returns the digest.
 * @param sources State folders. One with no journal counts as empty.
 * @throws UserError, before any piece, for a filter that cannot be met.
 */
export function renderReport(
  sources: readonly (string | Source)[],
  filter: ReportFilter,
  format: ReportFormat,
  medium: Medium = 'file',
): Pieces {
  const named = (state: string): Source => localSource(state, sources.length > 1 ? state : undefined)
  const survey = new Survey(
    sources.map(source => (typeof source === 'string' ? named(source) : source)),
    filter,
  )
  switch (format) {
    case 'text':
      return fromDigest(survey, digest => textPieces(digest, medium === 'terminal'))
    case 'markdown':
      return fromDigest(survey, markdownPieces)
    case 'html':
      return fromDigest(survey, htmlPieces)
    case 'json':
      return asJson(survey)
    case 'csv':
      return asCsv(survey, medium === 'file')
    case 'sarif':
      return fromDigest(survey, sarifPieces)
  }
}
