import { statSync } from 'node:fs'
import { relative } from 'node:path'
import { attempt } from '../../evidence/disk.ts'
import { forwardSlashes } from '../../evidence/places.ts'
import { plural } from '../../evidence/text.ts'
import { describeProblem } from '../../replay/cassette/reader.ts'
import { type LintFinding, lintResults, lintSurface, SEVERITIES } from '../../replay/surface/lint.ts'
import { lintSarif } from '../../replay/surface/sarif.ts'
import type { Severity } from '../../replay/surface/wording.ts'
import { readSurface, type SourceOptions } from './source.ts'
import type { Operands } from './target.ts'
import { EXIT, type FormatOptions, report } from './terminal.ts'

interface Options extends SourceOptions, FormatOptions {
  failOn: Severity
  sarifFile?: string
}

const rankOf = (severity: Severity): number => SEVERITIES.indexOf(severity)

function linesOf({ severity, rule, subject, pointer, line, message, excerpt }: LintFinding): string[] {
  const place = [subject, pointer, line && `(line ${line})`].filter(Boolean).join(' ')
  return [`${severity.padEnd(7)} ${rule}  ${place}`, `        ${message}`, ...(excerpt ? [`        > ${excerpt}`] : [])]
}

function noiseFinding(lines: number): LintFinding {
  const message = `${plural(lines, 'line')} of its output held no JSON-RPC. Logs belong on standard error.`
  return { rule: 'protocol/noise', severity: 'warning', subject: 'server', pointer: '', message }
}

export async function check({ server }: Operands, options: Options): Promise<void> {
  const { surface, redactor, cassette, noise } = await readSurface(server, options, { toolsOnly: false })
  const findings = [
    ...lintSurface(surface),
    ...(cassette ? lintResults(cassette, redactor) : []),
    ...(noise > 0 ? [noiseFinding(noise)] : []),
  ].sort((a, b) => rankOf(b.severity) - rankOf(a.severity))
  const counts = { tools: surface.tools.length, prompts: surface.prompts.length, resources: surface.resources.length }
  const script = server.findLast(word => attempt(() => statSync(word).isFile()))
  const file = options.sarifFile ?? relative('.', cassette?.path ?? script ?? 'package.json')
  const problems = cassette?.problems.map(describeProblem) ?? []
  const tally = SEVERITIES.toReversed().map(each =>
    plural(findings.filter(({ severity }) => severity === each).length, each),
  )
  report(
    options,
    options.format === 'sarif'
      ? lintSarif(findings, forwardSlashes(file), problems)
      : { server: surface.server, ...counts, findings },
    [
      ...findings.flatMap(linesOf),
      `${plural(counts.tools, 'tool')}, ${plural(counts.prompts, 'prompt')}, ${plural(counts.resources, 'resource')}: ${tally.join(', ')}`,
    ],
  )
  if (findings.some(({ severity }) => rankOf(severity) >= rankOf(options.failOn))) process.exitCode = EXIT.failed
  else if (problems.length > 0) process.exitCode = EXIT.incomplete
}
