/** Reads the installed packages that a package leads to. */
import { LRUCache } from 'lru-cache'
import type { ScanDependency } from '../evidence/scan-report.ts'
import { getOrCreate } from '../evidence/values.ts'
import { UserError } from '../evidence/words.ts'
import { LIMITS } from './limits.ts'
import type { ParseWatch } from './package/files.ts'
import { packageOf } from './package/manifest.ts'
import { readPackage, type Reading } from './read-package.ts'
import { assess } from './report/assess.ts'
import { safeText } from './report/locator.ts'
import type { Tree } from './sources/tree.ts'

/** The specifiers by which a package loads each of the others. */
type Needs = Map<string, string[]>

/** What is kept of a dependency, once its texts and syntax trees are let go. */
interface Summary {
  entry: ScanDependency
  needs: Needs
  /** The specifiers that lead to nothing but what was read. */
  covered: Set<string>
}

/** The plugins of a profile share most of their libraries. */
const summaries = new LRUCache<string, Summary>({ max: 2 * LIMITS.dependencies })

const notScanned = (name: string, version: string, complete: boolean): ScanDependency => ({
  name,
  version: safeText(version),
  scanned: false,
  complete,
  capabilities: {},
  findings: [],
})

function needsOf({ declared, imported, observed }: Reading): Needs {
  const needs: Needs = new Map(declared.map(([name]) => [name, []]))
  for (const specifier of new Set(imported)) getOrCreate(needs, packageOf(specifier) ?? '', () => []).push(specifier)
  needs.delete('')
  needs.delete(observed.identity.name ?? '')
  return needs
}

function summarise(name: string, tree: Tree, importedAs: string[], watch: ParseWatch): Summary {
  const prefix = `${name}:`
  const fatal = new Set([...watch.fatal].filter(key => key.startsWith(prefix)).map(key => key.slice(prefix.length)))
  const starting = (file: string): void => watch.starting(prefix + file)
  const subpaths = importedAs.map(specifier => `.${specifier.slice(name.length)}`)
  const reading = readPackage(tree, { target: name }, { fatal, starting }, { importedAs: subpaths })
  const { identity, verdict, capabilities, findings, coverage } = assess(reading.observed)
  return {
    entry: {
      name,
      version: identity.version ?? '',
      scanned: true,
      complete: coverage.complete,
      verdict,
      capabilities,
      findings: findings.filter(finding => finding.verdict !== 'pass'),
    },
    needs: needsOf(reading),
    covered: new Set([...importedAs, ...reading.subpaths.map(subpath => name + subpath.slice(1))]),
  }
}

/** Every installed package that this one leads to, and those that it declares but are not installed. */
export function readDependencies(root: Tree, first: Reading, watch: ParseWatch, skip: boolean): ScanDependency[] {
  const entries = new Map<string, ScanDependency>()
  /** All the specifiers by which each package is known to be loaded. */
  const loadedAs = new Map<string, { asked: string[]; covered: Set<string> }>()
  const declared = new Map(first.declared)
  const queue = [{ find: root.dependency, needs: needsOf(first) }]
  for (const importer of queue) {
    for (const [name, specifiers] of importer.needs) {
      const installed = skip ? undefined : importer.find(name)
      const range = importer === queue[0] ? declared.get(name) : undefined
      if (!installed && range !== undefined) entries.set(name, notScanned(name, range, true))
      if (!installed) continue
      const before = loadedAs.get(installed.id)
      if (entries.has(installed.id) && (!before || specifiers.every(each => before.covered.has(each)))) continue
      if (!before && entries.size >= LIMITS.dependencies)
        throw new UserError(
          `The target has over ${LIMITS.dependencies} dependencies, which is more than a scan accepts.`,
        )
      try {
        const tree = installed.open()
        const asked = [...new Set([...(before?.asked ?? []), ...specifiers])].sort()
        const read = (): Summary => summarise(name, tree, asked, watch)
        const key = tree.stamp && JSON.stringify([installed.id, tree.stamp, name, asked])
        const { entry, needs, covered } = key ? getOrCreate<string, Summary>(summaries, key, read) : read()
        entries.set(installed.id, entry)
        loadedAs.set(installed.id, { asked, covered })
        queue.push({ find: tree.dependency, needs })
      } catch (error) {
        if (!(error instanceof UserError)) throw error
        entries.set(installed.id, notScanned(name, error.message, false))
      }
    }
  }
  return [...entries.values()]
}
