import type { Log, Result } from 'sarif'
import { locationOf, message, sarifLog, sarifRun } from '../../evidence/render/sarif.ts'
import manifest from '../../package.json' with { type: 'json' }
import type { LintFinding } from './lint.ts'

const HELP = 'Found in what an MCP server tells a model. "stakeout mcp check" shows the text.'

/** Code scanning drops a result that has no file, so all are placed in `file`. */
export function lintSarif(findings: readonly LintFinding[], file: string, troubles: string[]): Log {
  const results = findings.map(({ rule, severity, subject, pointer, message: said, excerpt, line = 1 }): Result => ({
    ruleId: rule,
    level: severity,
    message: message(`${subject} ${pointer}: ${said}`),
    locations: [{ ...locationOf({ file, line }), logicalLocations: [{ name: subject }] }],
    properties: { excerpt },
  }))
  const titles = new Map(findings.map(({ rule, message: said }) => [rule, said.replace(/\.$/, '')]))
  return sarifLog([
    sarifRun({
      category: `mcp/${encodeURIComponent(file.toWellFormed())}`,
      version: manifest.version,
      results,
      ruleFacts: rule => ({ title: titles.get(rule) ?? rule, help: HELP }),
      successful: troubles.length === 0,
      troubles,
    }),
  ])
}
