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

export const hasBooted = (): boolean => seams.sawFiber
