import type { Finding, Status } from '../journal/records.ts'
import { plural, printable } from '../text.ts'

/** Everything that is amiss, a line each. */
export function troublesOf({ gaps, problems, errors }: Status): string[] {
  const faults = Object.entries(errors).map(([site, count]) => `${plural(count, 'error')} inside the hook on ${site}`)
  return [...gaps, ...problems, ...faults].map(printable)
}

export function openingLines(status: Status): string {
  const lines = [`mode ${status.mode}, coverage ${status.coverage}`, ...troublesOf(status)]
  return lines.map(line => `stakeout: ${line}\n`).join('')
}

export function tally(findings: readonly Finding[]): string {
  const blocked = findings.filter(({ enforced }) => enforced).length
  return `${plural(findings.length, 'finding')}${blocked > 0 ? `, ${blocked} blocked` : ''}`
}

/** Empty when all is well. `unwritten` are the findings that the journal did not take, and that would be lost. */
export function closingLine(findings: readonly Finding[], { problems }: Status, unwritten: readonly Finding[]): string {
  const lines = [
    ...problems.map(printable),
    ...unwritten.map(({ plugin, rule, evidence }) =>
      printable(`not recorded: ${plugin} ${evidence.summary} (${rule})`),
    ),
    ...(findings.length > 0 ? [`${tally(findings)}. See "stakeout findings".`] : []),
  ]
  return lines.map(line => `stakeout: ${line}\n`).join('')
}
