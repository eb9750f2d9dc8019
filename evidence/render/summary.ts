import type { Limits } from '../contract.ts'
import type { Standing } from '../standing.ts'
import type { PluginSummary } from '../summary.ts'
import { clip, plural, printable } from '../text.ts'
import { KINDS, rankOf } from '../words.ts'
import { verdictWord } from './journal.ts'

const MAX_FINDINGS = 10
const MAX_TEXT = 160

const LEVELS: Record<Standing['level'], string> = {
  held: 'HELD, its tools need approval',
  review: 'needs review',
  quiet: 'quiet',
}
export const CONTRACTS: Record<Standing['contract'], string> = {
  enforced: "the operator's, enforced",
  adopted: "the operator's",
  declared: 'its own declaration',
  scan: 'its scan',
  none: 'none',
}
const MAX_DECLARED = 8

function declarationText({ capabilities, hosts, programs, paths }: Limits, text: (chosen: string) => string): string {
  const lists = { capabilities, hosts, programs, reads: paths?.read, writes: paths?.write }
  const shown = (list: string[]): string =>
    list.slice(0, MAX_DECLARED).map(text).join(', ') + (list.length > MAX_DECLARED ? ', …' : '')
  return Object.entries(lists)
    .flatMap(([name, list]) => (list ? `${name} ${shown(list) || 'none'}` : []))
    .join('; ')
}

function standingLines(
  { level, why = [], scan, declares, contract = 'none' }: Partial<Standing>,
  text: (chosen: string) => string,
): string[] {
  if (!level) return []
  const reasons = why.map(reason => printable(reason.text)).join('; ')
  const verdict = scan && `scan: ${scan.verdict}${scan.complete ? '' : ', incomplete'}`
  return [
    `  standing: ${LEVELS[level]}${reasons && ` (${reasons})`}`,
    ...(scan ? [`  can use: ${scan.can.join(', ') || 'nothing outside DSH'} (${verdict})`] : []),
    `  declares: ${declares ? declarationText(declares, text) : 'nothing'}`,
    `  contract: ${CONTRACTS[contract]}`,
  ]
}

/** `quote` wraps each piece of text that a plugin chose. */
export function summaryText(
  { plugin, did, shed, blindSpot, findings, ...standing }: PluginSummary & Partial<Standing>,
  quote: (text: string) => string = printable,
): string {
  const text = (chosen: string): string => quote(clip(chosen, MAX_TEXT))
  const doings = KINDS.flatMap(kind => {
    const doing = did[kind]
    return doing ? `  ${kind} ×${doing.calls}: ${doing.targets.map(text).join(', ')}${doing.more ? ', …' : ''}` : []
  })
  return [
    text(plugin),
    ...standingLines(standing, text),
    ...findings
      .toSorted((a, b) => rankOf(b.decision) - rankOf(a.decision))
      .slice(0, MAX_FINDINGS)
      .map(
        finding =>
          `  ${verdictWord(finding)} ${printable(finding.rule)}: ${text(finding.evidence.summary)}${finding.evidence.scan ? `, as its scan suspected at ${text(finding.evidence.scan)}` : ''}`,
      ),
    ...(findings.length > MAX_FINDINGS ? [`  and ${plural(findings.length - MAX_FINDINGS, 'more finding')}`] : []),
    ...doings,
    ...(shed > 0
      ? [`  ${plural(shed, 'call')} in a flood got no event; all that a rule has a stake in were judged`]
      : []),
    ...(blindSpot ? ['  blind spot: it loads a native addon, whose own I/O cannot be seen'] : []),
  ].join('\n')
}
