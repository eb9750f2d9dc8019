/** Reports on disk: those that a user saved, and those that the model's tools keep under an id. */
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { attempt, writeAtomically } from '../evidence/disk.ts'
import { stateDir } from '../evidence/home.ts'
import { savedScanSchema, type ScanReport } from '../evidence/scan-report.ts'
import { printableJson } from '../evidence/text.ts'
import { validate } from '../evidence/validate.ts'
import { UserError } from '../evidence/words.ts'
import { inMebibytes, LIMITS } from './limits.ts'
import { parseJson } from './package/manifest.ts'
import type { ScanRequest } from './sources/target.ts'

const REPORT_ID = /^report:([\w-]{0,64})$/
const MAX_KEPT = 200

const folder = (): string => join(stateDir(), 'scans')
const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16)

function reportIn(text: string, origin: string): ScanReport {
  const { reports } = validate(
    savedScanSchema,
    parseJson(text, origin),
    `${origin} is not a report from "stakeout scan --format json"`,
  )
  if (reports.length !== 1) throw new UserError(`${origin} holds ${reports.length} reports. Give a file with one.`)
  return reports[0] as ScanReport
}

/** Stores a report under the hash of its text, and drops the oldest ones. Returns its id. */
export function keepReport(report: ScanReport): string {
  const text = printableJson({ reports: [report] })
  writeAtomically(join(folder(), `${digestOf(text)}.json`), text)
  const kept = readdirSync(folder()).map(name => ({
    path: join(folder(), name),
    time: attempt(() => statSync(join(folder(), name)).mtimeMs) ?? 0,
  }))
  for (const { path } of kept.sort((a, b) => b.time - a.time).slice(MAX_KEPT)) rmSync(path, { force: true })
  return `report:${digestOf(text)}`
}

/** The report that an id names, or `undefined` for any other kind of target. @throws UserError for an unknown id. */
export function keptReport(target: string): ScanReport | undefined {
  const digest = REPORT_ID.exec(target)?.[1]
  if (digest === undefined) return undefined
  const text = attempt(() => readFileSync(join(folder(), `${digest}.json`), 'utf8'))
  if (text === undefined || digestOf(text) !== digest) throw new UserError('No such report. Only a scan makes one.')
  return reportIn(text, target)
}

/** The report that a target names, by id or as a .json file, or `undefined` where it is something to scan. */
export function savedReport({ target, cwd = '.' }: ScanRequest): ScanReport | undefined {
  const path = resolve(cwd, target)
  const stats = target.endsWith('.json') ? attempt(() => statSync(path)) : undefined
  if (!stats?.isFile()) return keptReport(target)
  if (stats.size > LIMITS.fileBytes)
    throw new UserError(`${target} is over ${inMebibytes(LIMITS.fileBytes)}, too large for a report.`)
  return reportIn(new TextDecoder().decode(readFileSync(path)), target)
}
