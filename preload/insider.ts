import type { Insider } from '../evidence/insider.ts'
import { REDACTED } from '../evidence/secrets/redact.ts'
import { ROW_ID } from '../evidence/words.ts'
import { inScope } from '../probe/attribution.ts'
import { answerers, toolOwners } from '../probe/host/tools.ts'
import { ownerNamed, watchedPlugins } from '../probe/owners.ts'
import type { Setup } from './setup.ts'
import type { Watchman } from './watchman.ts'

/** `troubles` collects the plugin's own faults, for the run's status. */
export function createInsider(watchman: Watchman, { role, mode }: Setup, troubles: Map<string, string>): Insider {
  const { policy } = watchman
  return {
    settle(composed) {
      const config = policy.bundles.editorOf(ROW_ID, 'config') === undefined ? composed : policy.config
      return { ...config, runtime: { ...config.runtime, mode: mode ?? config.runtime.mode } }
    },
    mode() {
      policy.poll()
      return role === 'host' ? policy.mode : undefined
    },
    aside: work => inScope(undefined, work),
    clean: text => watchman.clean(text),
    mask: text => watchman.vault().mask(text, REDACTED),
    secretsIn: text =>
      watchman
        .vault()
        .scan(text)
        .map(({ secret }) => secret),
    endpoints: () => policy.knowledge().endpoints,
    plugins: () => watchedPlugins().map(({ name, dir }) => ({ name, dir })),
    ownerOfTool: definition => toolOwners.get(definition),
    answererOf: request => answerers.get(request),
    scanned: (plugin, footprint, before) => watchman.join.scanned(ownerNamed(plugin), footprint, before),
    trouble(part, problem) {
      if (troubles.get(part) === problem) return
      if (problem === undefined) troubles.delete(part)
      else troubles.set(part, problem)
      watchman.recorder.soon()
    },
  }
}
