/** Reads each third-party bundle's patches as DSH does, to tell them apart in the flat list that it builds its rows from. */
import { createRequire } from 'node:module'
import { attempt } from '../evidence/disk.ts'
import { invocationOf, profileDir } from '../evidence/layout.ts'
import { bundlesOf, patchFilesOf, readManifest } from '../evidence/profile.ts'
import { type Owner, watchedPlugins } from '../probe/owners.ts'
import { dshEntry } from './process.ts'

interface AppBoot {
  loadOverlayPatches(program: string, file: string): unknown[]
}

/**
 * With DSH's own parser, and only for the bundles that it lists: otherwise a bundle could pass off the host's patches,
 * or ours, as its own. `undefined` where the host has no such parser.
 */
export function bundlePatches(home: string): Map<Owner, unknown[]> | undefined {
  const { profile = '' } = invocationOf(process.argv.slice(2))
  const listed = bundlesOf(readManifest(profileDir(home, profile)))
  const parse = (path: string): unknown[] =>
    (createRequire(dshEntry() ?? '')('@deepseek-ai/dsh-app-boot') as AppBoot).loadOverlayPatches('dsh', path)
  const bundles = watchedPlugins().filter(({ name }) => listed.includes(name))
  return attempt(() => new Map(bundles.map(bundle => [bundle, patchFilesOf(bundle).flatMap(parse)])))
}
