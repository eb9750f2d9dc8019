/** Adds the scanner's reading of some JavaScript to a trace, so that the same rules judge it. */
import { expandHome } from '../../evidence/home.ts'
import type { CodeReport } from '../../evidence/scan-report.ts'
import type { Deed } from './acts.ts'
import { UNKNOWN, unmarked } from './marks.ts'
import { withinLimits } from './readers/arguments.ts'
import { Session } from './shell/session.ts'
import type { Snippet, Trace } from './trace.ts'

/** What only following data through the code can show, by the scanner's rule. */
const DEEDS: Record<string, Deed> = {
  'secret-leak': { kind: 'sign', sign: 'secret-sent' },
  'protection-disabled': { kind: 'sign', sign: 'protection-off' },
  'reverse-shell': { kind: 'sign', sign: 'remote-shell' },
  'approval-answerer': { kind: 'sign', sign: 'answers-approvals' },
  'remote-loader': { kind: 'execute', host: undefined },
  'hidden-loader': { kind: 'execute', host: undefined },
  'download-and-run': { kind: 'execute', host: undefined },
  'possible-leak': { kind: 'sign', sign: 'secret-perhaps-sent' },
}

export function readEffects(
  { effects, findings, coverage }: CodeReport,
  { cwd, by, guessed }: Snippet,
  trace: Trace,
): void {
  withinLimits(trace, () => {
    trace.by = by
    if (!guessed && (!effects || !coverage.complete)) trace.doubt('code')
    for (const deed of findings.flatMap(({ rule }) => DEEDS[rule] ?? [])) trace.add({ ...deed })
    const shell = new Session(trace, cwd)
    let output = ''
    for (const { kind, target } of effects ?? []) {
      const text = unmarked(target).replaceAll('\0', UNKNOWN)
      if (kind === 'run') output += shell.child().bash(text)
      else if (kind === 'send') trace.send(text)
      else
        shell.file(
          kind === 'delete-tree' ? 'delete' : kind,
          expandHome(text, trace.surroundings.home),
          kind === 'delete-tree',
        )
    }
    trace.add({ kind: 'show', origins: trace.originsIn(output) })
  })
}
