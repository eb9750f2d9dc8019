import type { CodeEffect } from '../../evidence/scan-report.ts'
import type { Fact } from '../code/facts.ts'
import { HOLE } from '../code/values.ts'

const each = (kind: CodeEffect['kind'], targets: readonly string[]): CodeEffect[] =>
  (targets.length > 0 ? targets : [HOLE]).map(target => ({ kind, target }))

export function effectsOf(fact: Fact): CodeEffect[] {
  if (fact.kind === 'spawn') return each('run', fact.commands)
  if (fact.kind === 'send')
    return each(
      'send',
      fact.urls.length > 0 ? fact.urls : fact.destinations.map(({ host, port }) => `tcp://${host}:${port ?? 0}`),
    )
  if (fact.kind === 'delete') return each(fact.recursive ? 'delete-tree' : 'delete', fact.paths)
  if (fact.kind !== 'file' || fact.access === 'make-executable') return []
  return each(fact.access, fact.paths)
}
