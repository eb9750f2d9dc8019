import type { PluginSummary } from '../summary.ts'
import { clip, plural, printable } from '../text.ts'
import { KINDS } from '../words.ts'
import { verdictWord } from './journal.ts'

const MAX_FINDINGS = 10
const MAX_TEXT = 160

/** `quote` wraps each piece of text that a plugin chose. */
export function summaryText(
  { plugin, did, shed, blindSpot, findings }: PluginSummary,
  quote: (text: string) => string = printable,
): string {
  const text = (chosen: string): string => quote(clip(chosen, MAX_TEXT))
  const doings = KINDS.flatMap(kind => {
    const doing = did[kind]
    return doing ? `  ${kind} ×${doing.calls}: ${doing.targets.map(text).join(', ')}${doing.more ? ', …' : ''}` : []
  })
  return [
    text(plugin),
    ...findings
      .slice(0, MAX_FINDINGS)
      .map(finding => `  ${verdictWord(finding)} ${printable(finding.rule)}: ${text(finding.evidence.summary)}`),
    ...(findings.length > MAX_FINDINGS ? [`  and ${plural(findings.length - MAX_FINDINGS, 'more finding')}`] : []),
    ...doings,
    ...(shed > 0
      ? [`  ${plural(shed, 'call')} in a flood got no event; all that a rule has a stake in were judged`]
      : []),
    ...(blindSpot ? ['  blind spot: it loads a native addon, whose own I/O cannot be seen'] : []),
  ].join('\n')
}
