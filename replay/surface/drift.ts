import { clip } from '../../evidence/text.ts'
import { dig, groupBy } from '../../evidence/values.ts'
import { differences } from '../differences.ts'
import { canonical } from '../json.ts'
import { type Grade, GRADES, type SchemaChange, schemaDrift } from './schema-drift.ts'
import type { Snapshot } from './snapshot.ts'
import type { Item } from './surface.ts'

export interface Drift extends SchemaChange {
  /** `server`, or such as `tool echo`. */
  subject: string
}

const CONTEXT = 30
const MAX_SHOWN = 160

/** Starts near the first difference, which may be deep in a long text. */
function fromTo(before: unknown, after: unknown): string {
  const [was = '', is = ''] = [before, after].map(value => JSON.stringify(value) ?? 'none')
  let at = 0
  while (at < was.length && was[at] === is[at]) at++
  const shown = (text: string): string => clip(at > CONTEXT ? `…${text.slice(at - CONTEXT)}` : text, MAX_SHOWN)
  return `changed from ${shown(was)} to ${shown(is)}`
}

/** The hints that let a client ask less often. */
const HINT = /^\/annotations(?:$|\/(?:readOnly|destructive|openWorld)Hint)/

function gradeOfField(pointer: string, after: unknown): Grade {
  if (/^\/(?:description|title)/.test(pointer) || HINT.test(pointer)) return 'dangerous'
  if (pointer.startsWith('/execution'))
    return (dig(after, 'taskSupport') ?? after) === 'required' ? 'breaking' : 'minor'
  return /^\/(?:_meta|icons)/.test(pointer) ? 'info' : 'minor'
}

function toolDrift(before: Item, after: Item): SchemaChange[] {
  const { inputSchema: oldInput, outputSchema: oldOutput, ...was } = before
  const { inputSchema: newInput, outputSchema: newOutput, ...is } = after
  const under = (field: string, changes: SchemaChange[]): SchemaChange[] =>
    changes.map(change => ({ ...change, pointer: `/${field}${change.pointer}` }))
  const output: SchemaChange[] =
    (oldOutput === undefined) === (newOutput === undefined)
      ? schemaDrift(oldOutput, newOutput, 'output')
      : [
          {
            grade: newOutput ? 'minor' : 'breaking',
            pointer: '',
            change: `the schema was ${newOutput ? 'added' : 'removed'}`,
          },
        ]
  return [
    ...Array.from(differences(was, is), ({ pointer, before: old, after: now }) => ({
      grade: gradeOfField(pointer, now),
      pointer,
      change: fromTo(old, now),
    })),
    ...under('input', schemaDrift(oldInput, newInput, 'input')),
    ...under('output', output),
  ]
}

/** Gravest first. Both snapshots have the same salt. */
export function driftBetween(before: Snapshot, after: Snapshot): Drift[] {
  const drift: Drift[] = []
  for (const [field, grade] of [
    ['server', 'info'],
    ['instructions', 'dangerous'],
  ] as const) {
    if (canonical(before[field]) !== canonical(after[field]))
      drift.push({ grade, subject: 'server', pointer: `/${field}`, change: fromTo(before[field], after[field]) })
  }
  const [olds, news] = [before, after].map(({ tools }) => groupBy(tools, ({ name }) => name))
  for (const name of new Set([...olds!.keys(), ...news!.keys()])) {
    const [was = [], is = []] = [olds!.get(name), news!.get(name)]
    const note = (change: SchemaChange): number => drift.push({ ...change, subject: `tool ${clip(name, 200)}` })
    if (!is[0]) note({ grade: 'breaking', pointer: '', change: 'the tool was removed' })
    else if (!was[0]) note({ grade: 'dangerous', pointer: '', change: 'the tool is new, and nobody has reviewed it' })
    else toolDrift(was[0], is[0]).forEach(note)
    if (is.length > 1 && canonical(was) !== canonical(is))
      note({ grade: 'breaking', pointer: '', change: 'the name is listed more than once' })
  }
  return drift.sort((a, b) => GRADES.indexOf(b.grade) - GRADES.indexOf(a.grade))
}
