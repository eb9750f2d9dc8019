import { existsSync } from 'node:fs'
import { realPathOf } from '../../evidence/disk.ts'
import { plural } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { driftBetween } from '../../replay/surface/drift.ts'
import { type Grade, GRADES } from '../../replay/surface/schema-drift.ts'
import { readSnapshot, snapshotOf, writeSnapshot } from '../../replay/surface/snapshot.ts'
import { readSurface, type SourceOptions } from './source.ts'
import type { Operands } from './target.ts'
import { EXIT, type FormatOptions, report } from './terminal.ts'

interface Options extends SourceOptions, FormatOptions {
  check?: boolean
  update?: boolean
  failOn: Grade
}

export async function snapshot({ own: [path], server }: Operands, options: Options): Promise<void> {
  if (path === undefined) throw new UserError("Give the snapshot's file before --.")
  const stored = options.check || existsSync(path) ? readSnapshot(path) : undefined
  const { surface, redactor } = await readSurface(server, options, { salt: stored?.salt, toolsOnly: true })
  const current = snapshotOf(surface, redactor.placeholders.salt)
  const drift = stored ? driftBetween(redactor.redact(stored), current) : []
  const written = !stored || (options.update === true && drift.length > 0)
  if (written) writeSnapshot(realPathOf(path), current)

  const tools = plural(current.tools.length, 'tool')
  const outcome =
    drift.length > 0
      ? `${plural(drift.length, 'change')} since ${path}. Review them, then add --update.`
      : `${tools}, as in ${path}.`
  report(options, { file: path, written, tools: current.tools.length, drift }, [
    ...drift.map(
      ({ grade, subject, pointer, change }) => `${grade.padEnd(9)} ${`${subject} ${pointer}`.trim()}: ${change}`,
    ),
    written ? `Stored ${tools} in ${path}.` : outcome,
  ])
  if (!written && drift.some(({ grade }) => GRADES.indexOf(grade) >= GRADES.indexOf(options.failOn)))
    process.exitCode = EXIT.failed
}
