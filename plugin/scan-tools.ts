/** The model's scanning tools. The scanner loads on first use, so DSH's boot does not pay for it. */
import * as z from 'zod/mini'
import type { ScanReport } from '../evidence/scan-report.ts'
import { mapTexts } from '../evidence/values.ts'
import { UserError } from '../evidence/words.ts'
import { LIMITS } from '../static/limits.ts'
import type { ScanRequest } from '../static/sources/target.ts'
import { defineTool, described } from './define-tool.ts'
import type { ToolDefinition, ToolExecution } from './host.ts'

const target = described(
  z.string().check(z.minLength(1), z.maxLength(1000)),
  'A folder, a tarball, name@version, npm:name, a GitHub URL (with #ref for a branch, tag or commit), or the report:… id of an earlier scan.',
)

const requestFor = (name: string, { agent }: ToolExecution, ref?: string): ScanRequest => ({
  target: name,
  ref,
  cwd: agent?.session.header.cwd,
  onlyGitHub: true,
})

/** What follows a colon in an error is git's, npm's or the system's, and may quote the package. */
const ownPartOf = (error: string): string => error.split(': ')[0] ?? ''

async function scanAll(
  requests: ScanRequest[],
  { signal }: ToolExecution,
  mask: (text: string) => string,
): Promise<{ reports: ScanReport[]; briefs: string[] }> {
  const { scanBatch } = await import('../static/scanner.ts')
  const { keepReport, keptReport } = await import('../static/saved.ts')
  const { reportBrief } = await import('../evidence/render/scan-brief.ts')
  const reports = await scanBatch(requests, {
    limit: LIMITS.targetsByTool,
    signal,
    known: request => keptReport(request.target),
  })
  const briefs = reports.map(report =>
    report.error === undefined
      ? reportBrief(report, keepReport(mapTexts(report, mask)))
      : `Not scanned. ${ownPartOf(report.error)}`,
  )
  return { reports, briefs }
}

/** `mask` hides the secrets that only the running probe knows. */
export function scanTools(mask: (text: string) => string): ToolDefinition[] {
  return [
    defineTool(
      'stakeout_scan',
      'Scan a DSH plugin without installing or running it. Gives a verdict, a recommendation, its capabilities and the rules that matched. Read-only.',
      z.strictObject({ target, ref: z.optional(described(z.string(), 'A git branch, tag or commit.')) }),
      async (asked, exec) => {
        const { BRIEF_NOTICE } = await import('../evidence/render/scan-brief.ts')
        const { reports, briefs } = await scanAll([requestFor(asked.target, exec, asked.ref)], exec, mask)
        if (reports[0]?.error !== undefined) throw new UserError(briefs[0])
        return `${briefs[0]}\n${BRIEF_NOTICE}`
      },
    ),
    defineTool(
      'stakeout_scan_batch',
      `Scan up to ${LIMITS.targetsByTool} DSH plugins without installing or running them. One bad target does not stop the others. Read-only.`,
      z.strictObject({ targets: z.array(target).check(z.minLength(1), z.maxLength(LIMITS.targetsByTool)) }),
      async ({ targets }, exec) => {
        const { batchBrief, BRIEF_NOTICE } = await import('../evidence/render/scan-brief.ts')
        const { reports, briefs } = await scanAll(
          targets.map(name => requestFor(name, exec)),
          exec,
          mask,
        )
        return `${batchBrief(reports, briefs)}\n\n${BRIEF_NOTICE}`
      },
    ),
    defineTool(
      'stakeout_compare',
      'Say what an update of a DSH plugin adds: capabilities, hosts and findings. Read-only.',
      z.strictObject({ before: target, after: target }),
      async ({ before, after }, exec) => {
        const { compareReports, reportsToCompare } = await import('../static/compare.ts')
        const { BRIEF_NOTICE, comparisonBrief } = await import('../evidence/render/scan-brief.ts')
        const reports = await reportsToCompare(requestFor(before, exec), requestFor(after, exec), exec.signal)
        for (const { error } of reports)
          if (error !== undefined) throw new UserError(`Not compared. ${ownPartOf(error)}`)
        return `${comparisonBrief(compareReports(...reports))}\n${BRIEF_NOTICE}`
      },
    ),
  ]
}
