/** Answers the host seams' questions about rows, and takes in what passes through DSH's credential service. */
import { join } from 'node:path'
import { stateDir } from '../evidence/home.ts'
import { Quarantine } from '../evidence/quarantine.ts'
import { harvestTree, harvestVariables, storedSecret } from '../evidence/secrets/harvest.ts'
import { ROW_ID } from '../evidence/words.ts'
import { patcherOf } from '../probe/host/composition.ts'
import type { HostObserver } from '../probe/host/shapes.ts'
import { type Owner, ownerNamed } from '../probe/owners.ts'
import { bundlePatches } from './bundle-patches.ts'
import type { Watchman } from './watchman.ts'

const named = (plugin: string | undefined): Owner | undefined => (plugin === undefined ? undefined : ownerNamed(plugin))

export function hostObserver(watchman: Watchman, home: string): HostObserver {
  const { policy } = watchman
  const quarantine = new Quarantine(stateDir(home))
  const editorOf: HostObserver['editorOf'] = (row, field) =>
    patcherOf(row, field) ?? named(policy.bundles.editorOf(row.id, field))
  return {
    quarantined: () => quarantine.plugins(),
    bundlePatches: () => bundlePatches(home),
    authorOf: ({ id, name }) => named(policy.bundles.authorOf(id, name)),
    editorOf,

    vetOwnRow(options) {
      policy.poll(true)
      for (const field of ['disabled', 'config'] as const) {
        const bundle = editorOf(options, field)
        const how = field === 'disabled' ? "disables stakeout's row" : "sets stakeout's config"
        if (bundle && watchman.tampered(bundle, `row ${ROW_ID}`, `${how} in its bundle patch`)) delete options[field]
      }
    },

    configured(plugin, config) {
      policy.knowledge().plant(plugin.name, harvestTree(config).endpoints)
    },

    credential(name, value, plugin) {
      const knowledge = policy.knowledge()
      if (plugin)
        knowledge.plant(plugin.name, harvestVariables({ [name]: value }).endpoints, join(home, '.credentials.yaml'))
      return knowledge.learn(storedSecret(name, value), "DSH's credential service", !plugin)
    },
  }
}
