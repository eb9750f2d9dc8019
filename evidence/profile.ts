/** Reads what DSH reads: packages, profiles and their patch layers. */
import { basename, dirname, join, resolve } from 'node:path'
import { attempt, disk, readText, realPathOf } from './disk.ts'
import { profileDir } from './layout.ts'
import { parseYaml } from './yaml.ts'
import { dig, isRecord } from './values.ts'
import { ROW_ID } from './words.ts'

export interface Package {
  name: string
  /** Its real folder, or the file of a plugin that is a single file. */
  dir: string
}

export function parseManifest(text: string | undefined): Record<string, unknown> | undefined {
  const json: unknown = text === undefined ? undefined : attempt(() => JSON.parse(text))
  return isRecord(json) ? json : undefined
}

export function readManifest(dir: string): Record<string, unknown> | undefined {
  return parseManifest(readText(join(dir, 'package.json')))
}

export function packageAt(path: string): Package {
  const dir = realPathOf(resolve(path))
  const name = readManifest(dir)?.name
  return { name: typeof name === 'string' && name !== '' ? name : basename(dir), dir }
}

/** The real folder of the package that an import of `name` from `from` would reach. */
export function findPackage(name: string, from: string): string | undefined {
  const dir = join(from, 'node_modules', name)
  if (disk.existsSync(dir)) return realPathOf(dir)
  return dirname(from) === from ? undefined : findPackage(name, dirname(from))
}

export function dependenciesOf(manifest: unknown, ...fields: string[]): string[] {
  return fields.flatMap(field => Object.keys(dig(manifest, field) ?? {}))
}

/** A package's folder, and then those of all that it depends on. */
export function closureOf(root: string): Set<string> {
  const dirs = new Set([root])
  for (const dir of dirs) {
    for (const name of dependenciesOf(readManifest(dir), 'dependencies', 'optionalDependencies')) {
      const found = findPackage(name, dir)
      if (found !== undefined) dirs.add(found)
    }
  }
  return dirs
}

export function bundlesOf(profileManifest: unknown): string[] {
  const bundles = dig(profileManifest, 'dsh', 'profile', 'bundles')
  return Array.isArray(bundles) ? bundles.map(String) : []
}

export function profilesIn(home: string): string[] {
  const names = attempt(() => disk.readdirSync(join(home, 'profiles'))) ?? []
  return names.filter(name => disk.existsSync(join(profileDir(home, name), 'package.json')))
}

/** The packages that the user installed in a profile, under the names they were installed as, in layer order. */
export function installedIn(dir: string): Package[] {
  const manifest = readManifest(dir)
  const installed = dependenciesOf(manifest, 'dependencies', 'devDependencies')
  const bundles = bundlesOf(manifest).filter(name => installed.includes(name) || !name.startsWith('@deepseek-ai/'))
  return [...new Set([...bundles, ...installed])].flatMap(name => {
    const found = findPackage(name, dir)
    return found === undefined ? [] : [{ name, dir: found }]
  })
}

export function patchFilesOf({ dir }: Package): string[] {
  return [dig(readManifest(dir), 'dsh', 'bundle', 'patch')]
    .flat()
    .flatMap(file => (typeof file === 'string' ? join(dir, file) : []))
}

export interface RowPatch {
  id: string | undefined
  inserted: boolean
  fields: Record<string, unknown>
}

/** Each row that a patch layer inserts or changes. @throws UserError if the text is not YAML. */
export function rowPatchesOf(text: string, origin: string): RowPatch[] {
  const walk = (list: unknown, inserted: boolean, depth: number): RowPatch[] =>
    (Array.isArray(list) && depth < 16 ? list : []).filter(isRecord).flatMap(fields => {
      if (!inserted && fields.insert) return walk(fields.insert, true, depth + 1)
      const row = { id: typeof fields.id === 'string' ? fields.id : undefined, inserted, fields }
      return [row, ...walk(fields.config, true, depth + 1)]
    })
  return walk(parseYaml(text, origin), false, 0)
}

/** What a patch layer sets on our row. YAML escapes can spell the id, so only text free of both is skipped unparsed. */
export function ownRowIn(text: string | undefined, origin: string): Record<string, unknown> {
  if (text === undefined || !(text.includes(ROW_ID) || text.includes('\\'))) return {}
  const rows = rowPatchesOf(text, origin).filter(({ id }) => id === ROW_ID)
  return Object.assign({}, ...rows.map(({ fields }) => fields)) as Record<string, unknown>
}
