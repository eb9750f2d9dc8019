import type { Log } from 'sarif'
import { PACKAGE_NAME } from '../../evidence/words.ts'
import manifest from '../../package.json' with { type: 'json' }
import type { LintFinding } from './lint.ts'

/** Code scanning drops a result that has no file, so all are placed in `file`. */
export function lintSarif(findings: readonly LintFinding[], file: string): Log {
  const uri = file.toWellFormed().split(/[/\\]/).map(encodeURIComponent).join('/')
  const rules = new Set(findings.map(({ rule }) => rule))
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: PACKAGE_NAME, version: manifest.version, rules: [...rules].map(id => ({ id })) } },
        // The server's own words stay out of the message, where they could make a link.
        results: findings.map(({ rule, severity, subject, pointer, message, excerpt, line = 1 }) => ({
          ruleId: rule,
          level: severity,
          message: { text: `${subject.replace(/[^\w ./-]/g, '?')}: ${message}` },
          locations: [
            {
              physicalLocation: { artifactLocation: { uri }, region: { startLine: line } },
              logicalLocations: [{ name: subject, fullyQualifiedName: subject + pointer }],
            },
          ],
          properties: { excerpt },
        })),
      },
    ],
  }
}
