export const REPORT_FORMATS = ['text', 'markdown', 'html', 'json', 'csv', 'sarif'] as const
export type ReportFormat = (typeof REPORT_FORMATS)[number]

/** What to call a saved or downloaded report. */
export const REPORT_FILES: Record<ReportFormat, { extension: string; mediaType: string }> = {
  text: { extension: 'txt', mediaType: 'text/plain; charset=utf-8' },
  markdown: { extension: 'md', mediaType: 'text/markdown; charset=utf-8' },
  html: { extension: 'html', mediaType: 'text/html; charset=utf-8' },
  json: { extension: 'json', mediaType: 'application/json' },
  csv: { extension: 'csv', mediaType: 'text/csv; charset=utf-8' },
  sarif: { extension: 'sarif', mediaType: 'application/sarif+json' },
}
