/** The work of `stakeout report`. */
import { dirname, extname, resolve } from 'node:path'
import { realPathOf } from '../evidence/disk.ts'
import { stateDir } from '../evidence/home.ts'
import { type Digest, renderReport, REPORT_FILES, REPORT_FORMATS } from '../evidence/report/index.ts'
import type { ReportFilter, ReportFormat } from '../evidence/report/index.ts'
import { findSource, localSource } from '../evidence/report/sources.ts'
import { type Decision, rankOf, UserError } from '../evidence/words.ts'
import { keepHeapSmall, print, reportUnread } from './reading.ts'
import { savePieces } from './save-pieces.ts'

interface ReportOptions extends ReportFilter {
  source?: string[]
  format?: ReportFormat
  output?: string
  failOn?: Decision
}

const EXIT = { failed: 1, incomplete: 3 } as const

const formatOfFile = (file: string): ReportFormat | undefined =>
  REPORT_FORMATS.find(format => extname(file).toLowerCase() === `.${REPORT_FILES[format].extension}`)

function conclude({ worst, totals, sources }: Digest, failOn: Decision | undefined): void {
  reportUnread({ ...totals, failure: sources.find(({ failure }) => failure)?.failure })
  if (failOn === undefined) return
  if (rankOf(worst) >= rankOf(failOn)) {
    console.error(`stakeout: the report holds a decision of ${worst}, which fails --fail-on ${failOn}`)
    process.exitCode = EXIT.failed
  } else if (totals.newer > 0) process.exitCode = EXIT.incomplete
}

export async function writeReport({ source, format, output, failOn, ...filter }: ReportOptions): Promise<void> {
  const sources = source?.map(findSource) ?? [localSource(stateDir())]
  keepHeapSmall(
    sources.map(({ dir }) => dir),
    ['events', 'findings'],
  )
  const chosen = format ?? formatOfFile(output ?? '') ?? 'text'
  const screen = process.stdout.isTTY && process.stdout.hasColors() ? 'terminal' : 'pipe'
  const rendering = renderReport(sources, filter, chosen, output === undefined ? screen : 'file')
  let digest: Digest | undefined
  function* pieces(): Generator<string> {
    digest = yield* rendering
  }

  if (output === undefined) {
    // A reader such as `head` may end the process early, which must not pass for a clean result.
    if (failOn !== undefined) process.exitCode = EXIT.incomplete
    await print(pieces())
    process.exitCode = undefined
  } else {
    const path = realPathOf(resolve(output))
    if (path.endsWith('.jsonl') && sources.some(({ dir }) => realPathOf(dir) === dirname(path)))
      throw new UserError(`--output ${output}: that would be a file of the journal itself`)
    savePieces(output, pieces())
  }
  conclude(digest as Digest, failOn)
}
