import { CREDENTIAL_PLACES } from '../../evidence/places.ts'
import type { CodeEffect } from '../../evidence/scan-report.ts'
import type { Fact, Flow } from '../code/facts.ts'
import { PACKAGE_ROOT, PART_OF_STORE } from '../code/origins.ts'
import { HOLE } from '../code/values.ts'

/** Code that is no file counts as lying in the current folder. */
const each = (kind: CodeEffect['kind'], targets: readonly string[]): CodeEffect[] =>
  (targets.length > 0 ? targets : [HOLE]).map(target => ({ kind, target: target.replaceAll(PACKAGE_ROOT, '.') }))

/** The scanner spells the home folder `~`, which a shell expands only outside quotes. */
const withHomeUnquoted = (command: string): string => command.replace(/ '~(\/|(?='))/g, " ~$1'")

const DOTENV = CREDENTIAL_PLACES.find(({ id }) => id === 'dotenv')?.label

/** Printing a secret counts as the shell command that prints as much. Other stores count as soon as they are read. */
function printing({ kind, name, holds }: Flow): CodeEffect[] {
  if (kind !== 'secret') return []
  if (name === DOTENV || name === PART_OF_STORE + DOTENV) return each('run', ['cat .env'])
  if (holds === 'store') return each('run', ['printenv'])
  return /^\w+$/.test(name) ? each('run', [`printenv ${name.toUpperCase()}`]) : []
}

export function effectsOf(fact: Fact): CodeEffect[] {
  if (fact.kind === 'spawn') return each('run', fact.commands.map(withHomeUnquoted))
  if (fact.kind === 'send')
    return each(
      'send',
      fact.urls.length > 0 ? fact.urls : fact.destinations.map(({ host, port }) => `tcp://${host}:${port ?? 0}`),
    )
  if (fact.kind === 'delete') return each(fact.recursive ? 'delete-tree' : 'delete', fact.paths)
  if (fact.kind !== 'file' || fact.access === 'make-executable') return []
  if (fact.paths.includes('/dev/stdout')) return fact.flows.flatMap(printing)
  return each(fact.access, fact.paths)
}
