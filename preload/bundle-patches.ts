/** Finds a bundle's share in the flat list of patches that DSH builds its rows from. */
import { createRequire } from 'node:module'
import { readText } from '../evidence/disk.ts'
import { invocationOf, profileDir } from '../evidence/layout.ts'
import { bundlesOf, patchFilesOf, readManifest } from '../evidence/profile.ts'
import { getOrCreate } from '../evidence/values.ts'
import { watchedPlugins } from '../probe/owners.ts'
import { dshEntry } from './process.ts'

interface AppBoot {
  loadOverlayPatches(program: string, file: string): unknown[]
}

/**
 * Call it before any plugin runs. The result gives only what DSH itself took from a bundle: its own parser's reading of
 * a listed file that has not changed since. Otherwise a bundle could pass off the host's patches, or ours, as its own.
 */
export function bundlePatches(home: string): (plugin: string) => unknown[] {
  const entry = dshEntry()
  const { profile } = invocationOf(process.argv.slice(2))
  if (entry === undefined || profile === undefined) return () => []
  const listed = bundlesOf(readManifest(profileDir(home, profile)))
  const files = watchedPlugins()
    .filter(({ name }) => listed.includes(name))
    .flatMap(plugin => patchFilesOf(plugin).map(path => ({ plugin: plugin.name, path, text: readText(path) })))
  const parsed = new Map<string, unknown[]>()
  const parse = (path: string): unknown[] =>
    (createRequire(entry)('@deepseek-ai/dsh-app-boot') as AppBoot).loadOverlayPatches('dsh', path)
  return name =>
    getOrCreate(parsed, name, () =>
      files
        .filter(({ plugin, path, text }) => plugin === name && text !== undefined && readText(path) === text)
        .flatMap(({ path }) => parse(path)),
    )
}
