/** The process that reads targets. It takes a job a line on standard input and answers a line each. */
import { createInterface } from 'node:readline'
import { setFlagsFromString } from 'node:v8'
import { writeAll } from '../evidence/disk.ts'
import type { ScanReport } from '../evidence/scan-report.ts'
import { messageOf, UserError } from '../evidence/words.ts'
import { scanSnippet, scanTree } from './scan-package.ts'
import { openTarget } from './sources/open.ts'
import type { ScanRequest } from './sources/target.ts'

/** `fatal` lists the files that killed an earlier worker on this job. */
export type Job = ({ request: ScanRequest } | { code: string }) & { fatal: string[] }
export type Answer = { parsing: string } | { report: ScanReport } | { error: string }

// Written at once, so that the last line before a crash names the file.
const say = (answer: Answer): void => writeAll(1, `${JSON.stringify(answer)}\n`)

async function serve(): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const job = JSON.parse(line) as Job
    const watch = { fatal: new Set(job.fatal), starting: (parsing: string) => say({ parsing }) }
    try {
      say({
        report:
          'code' in job ? scanSnippet(job.code, watch) : scanTree(await openTarget(job.request), job.request, watch),
      })
    } catch (error) {
      say({ error: error instanceof UserError ? error.message : `The scan failed: ${messageOf(error)}` })
    }
  }
}

// A scan is usually over before the top compiler's work pays off. Set here, a flag that V8 lacks does no harm.
setFlagsFromString('--invocation-count-for-turbofan=30000')
void serve()
