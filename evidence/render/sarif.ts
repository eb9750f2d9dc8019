/** The parts of SARIF 2.1.0 that scans and audit reports share. */
import type { Location, Log, Result, Run } from 'sarif'
import { printable } from '../text.ts'
import { PACKAGE_NAME } from '../words.ts'

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json'

/** In a SARIF message, brackets make a link and braces a placeholder. */
export const message = (text: string): { text: string } => ({
  text: printable(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&'),
})

/** `base` names the folder that the file's path starts from. */
export function locationOf(
  { file, line }: { file: string; line: number },
  { snippet, base }: { snippet?: string; base?: string } = {},
): Location {
  const uri = file.toWellFormed().split('/').filter(Boolean).map(encodeURIComponent).join('/')
  return {
    physicalLocation: {
      artifactLocation: { uri, uriBaseId: base },
      region: { startLine: line, snippet: snippet ? { text: snippet } : undefined },
    },
  }
}

export interface RuleFacts {
  title: string
  help: string
}

export interface RunFacts {
  /** Tells this run from the others of one upload, and ties it to the same run of the next. */
  category: string
  version: string
  /** Absent if nothing could be examined: an empty list would say that all is well. */
  results?: Result[]
  ruleFacts(rule: string): RuleFacts
  successful: boolean
  troubles: string[]
}

export function sarifRun({ category, version, results, ruleFacts, successful, troubles }: RunFacts): Run {
  const rules = [...new Set(results?.map(({ ruleId }) => ruleId as string))].map(id => {
    const { title, help } = ruleFacts(id)
    return {
      id,
      shortDescription: message(title),
      fullDescription: message(`${title}.`),
      help: message(help),
      properties: { tags: ['security'] },
    }
  })
  // A notice of level `error` means that the run failed.
  const level = successful ? 'warning' : 'error'
  return {
    tool: { driver: { name: PACKAGE_NAME, version, semanticVersion: version, rules } },
    automationDetails: { id: `${PACKAGE_NAME}/${category}/` },
    columnKind: 'utf16CodeUnits',
    invocations: [
      {
        executionSuccessful: successful,
        toolExecutionNotifications: troubles.map(text => ({ level, message: message(text) })),
      },
    ],
    results,
  }
}

export const sarifLog = (runs: Run[]): Log => ({ $schema: SCHEMA, version: '2.1.0', runs })
