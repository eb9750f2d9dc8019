import { dig } from '../../evidence/values.ts'
import type { Owner } from '../owners.ts'
import { containUnhandledRefusals } from './containment.ts'
import { patchCordis, seams } from './fibers.ts'
import { patchHostModules, unreachedHostModules } from './modules.ts'
import { patchLoader } from './rows.ts'
import type { HostObserver } from './shapes.ts'

/** `entry` is DSH's own script, and `late` says that it is running already. */
export function installHostSeams(host: HostObserver, entry: string, dist: string, late: boolean): void {
  containUnhandledRefusals()
  patchHostModules(
    {
      '@deepseek-ai/cordis': exports => patchCordis(exports, host, late),
      '@deepseek-ai/cordis-plugin-loader': exports => patchLoader(exports, host),
    },
    entry,
    dist,
    late,
  )
}

/** The self-test of the seams: by the time any plugin runs, each has been passed through. */
export function hostSeamGaps(): string[] {
  const unreached = unreachedHostModules().map(name => `${name} was not seen loading`)
  return unreached.length > 0 || (seams.sawFiber && seams.sawListener)
    ? unreached
    : ['plugins start in a way that we do not see']
}

/** The open conversations as text, less the results of this plugin's own tools: what it put there it had already. */
export function* conversations({ tools }: Owner): Generator<string> {
  const sessions = seams.root?.get('sessions') as { list(): { events: Record<string, unknown>[] }[] } | undefined
  for (const { events } of sessions?.list() ?? []) {
    const ownCalls = new Set<unknown>()
    for (const event of events) {
      if (event.type === 'tool/call' && tools?.has(dig(event, 'data', 'name'))) ownCalls.add(event.seq)
      if (![event.sourceEventSeqs].flat().some(seq => ownCalls.has(seq))) yield JSON.stringify(event)
    }
  }
}

export const hasBooted = (): boolean => seams.sawFiber
