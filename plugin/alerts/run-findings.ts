import type { Facade } from '../../evidence/facade.ts'
import { mergeLine, withUnwritten } from '../../evidence/journal/reader.ts'
import type { Finding } from '../../evidence/journal/records.ts'
import { Tail } from '../../evidence/journal/tail.ts'

/**
 * Gives the function that lists the run's findings, reading only what the journal has gained. Those that send findings
 * off poll it rather than subscribe: so they also see what plugins' children find, and never run in the async scope of
 * the plugin that they report.
 */
export function followFindings(probe: Pick<Facade, 'state' | 'run' | 'findings'>): () => Finding[] {
  const tail = new Tail(probe, 'findings')
  const stored = new Map<string, Finding>()
  return () => {
    for (let lines; (lines = tail.next());) for (const line of lines) mergeLine(stored, line)
    return withUnwritten(stored.values(), probe.findings())
  }
}
