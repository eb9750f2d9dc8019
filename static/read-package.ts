/** Reads one package, without its dependencies. */
import { createHash } from 'node:crypto'
import { attempt } from '../evidence/disk.ts'
import type { Role } from '../evidence/scan-report.ts'
import { dig } from '../evidence/values.ts'
import { type Fact, factsOf } from './code/facts.ts'
import { BINARY_FILE, Files, isRuntime, type ParseWatch } from './package/files.ts'
import { namesOf, parseJson, repositoryOf, subpathsOf, textAt } from './package/manifest.ts'
import type { Part } from './package/part.ts'
import { Resolver } from './package/resolver.ts'
import { Surface } from './package/surface.ts'
import type { Observed } from './report/assess.ts'
import { findingsOf, type PlacedHit } from './report/findings.ts'
import { Locator, safeText } from './report/locator.ts'
import { capabilitiesOf, destinationsOf, integrationsOf } from './report/profile.ts'
import type { Hit } from './rules/catalogue.ts'
import { judgePart } from './rules/code.ts'
import { judgeCombinations } from './rules/combinations.ts'
import { detect, installScriptsOf, judgeIdentity, judgeManifest } from './rules/manifest.ts'
import { judgePatch } from './rules/patch.ts'
import { judgeText } from './rules/text.ts'
import type { ScanRequest } from './sources/target.ts'
import type { Tree } from './sources/tree.ts'

export const MAX_LISTED = 200
export const SNIPPET_FILE = 'code.ts'
const MACHINE_CODE = /\.(?:node|exe|dll|so|dylib)$/

export interface Reading {
  observed: Observed
  locator: Locator
  /** The packages that it declares or imports, with the range or specifier of each. */
  declared: [string, string][]
  imported: string[]
  /** The subpaths that it exports by name, all of which were read. */
  subpaths: string[]
  /** What its host code does. */
  facts: readonly Fact[]
}

function hashOf({ files, links }: Tree): string {
  const hash = createHash('sha256')
  for (const path of [...files.keys(), ...links.keys()].sort()) {
    const content = attempt(() => files.get(path)?.read()) ?? Buffer.from(`-> ${links.get(path)}`)
    hash.update(`${path}\0${content.length}\0`).update(content)
  }
  return hash.digest('hex')
}

function textHits(
  files: Files,
  onlyRuntime: boolean,
): { hits: PlacedHit[]; read: number; roles: Observed['coverage']['roles'] } {
  const hits: PlacedHit[] = []
  const roles: Observed['coverage']['roles'] = {}
  let read = 0
  for (const file of new Set([...files.paths, ...files.roles.keys()])) {
    const role = files.roleOf(file)
    roles[role] = (roles[role] ?? 0) + 1
    if (MACHINE_CODE.test(file))
      hits.push({
        rule: 'native-code',
        role: role === 'unreached' ? 'data' : role,
        site: { file, offset: 0 },
        message: 'This file is machine code.',
      })
    const text =
      (BINARY_FILE.test(file) && !files.roles.has(file)) || (onlyRuntime && !isRuntime(role))
        ? undefined
        : files.text(file)
    if (text === undefined) continue
    read++
    for (const hit of judgeText(file, text, role)) hits.push({ ...hit, role })
  }
  return { hits, read, roles }
}

/** With `importedAs` the package is a dependency, and only what can run is read. `code` stands in for an entry point. */
export function readPackage(
  tree: Tree,
  request: ScanRequest,
  watch: ParseWatch,
  { importedAs, code }: { importedAs?: string[]; code?: string } = {},
): Reading {
  const files = new Files(tree)
  const manifestFile = files.find('package.json', 'patch')
  if (manifestFile !== undefined) files.claim(manifestFile, 'patch')
  const manifest = manifestFile === undefined ? undefined : files.config(manifestFile, 'patch', parseJson)
  const surface = new Surface(files, new Resolver(files, manifest), watch)
  if (code !== undefined) {
    files.claim(SNIPPET_FILE, 'host')
    surface.analyse('host', analysis => analysis.snippet(SNIPPET_FILE, code), true)
  } else {
    surface.walkRuntime(importedAs, !importedAs && tree.source.kind !== 'npm')
    if (!importedAs) surface.walkRest()
  }

  const { parts } = surface
  const host = parts.find(({ role }) => role === 'host') as Part
  const locator = new Locator(files)
  const capabilities = capabilitiesOf(host, installScriptsOf(files, manifest), locator)
  const as = (role: Role, hits: Hit[]): PlacedHit[] => hits.map(hit => ({ ...hit, role }))
  const { hits: written, read, roles } = textHits(files, importedAs !== undefined)
  const secretFiles = new Set(written.filter(({ rule }) => rule.endsWith('-secret')).map(({ site }) => site.file))
  const hits = [
    ...as(
      'patch',
      importedAs || code !== undefined ? [] : judgeIdentity(files, manifest, host, request.expectedRepository),
    ),
    ...as('patch', judgeManifest(files, manifest, capabilities)),
    ...as(
      'host',
      judgeCombinations(host.facts, ({ site }) => locator.library(site) === undefined),
    ),
    ...parts
      .flatMap(part => [
        ...as(part.role, judgePart(part)),
        ...as(part.role === 'host' ? 'patch' : part.role, judgePatch(part)),
      ])
      .filter(({ rule, site }) => !(rule === 'possible-secret' && secretFiles.has(site.file))),
    ...written,
  ]

  const client =
    [...files.roles].find(([, role]) => role === 'browser')?.[0] ??
    (dig(manifest, 'dsh', 'client') ? 'package.json' : undefined)
  const field = (text: string | undefined): string | undefined => text && safeText(text)
  const found = Object.values(roles).reduce((sum, count) => sum + count, 0)
  const observed: Observed = {
    target: request.target,
    identity: {
      ...Object.fromEntries(
        ['name', 'version', 'description', 'license'].map(key => [key, field(textAt(manifest, key))]),
      ),
      repository: field(repositoryOf(manifest)),
      hash: importedAs ? undefined : hashOf(tree),
    },
    source: tree.source,
    detection: detect(manifest, host),
    capabilities,
    integrations: integrationsOf(host, client, locator),
    destinations: destinationsOf(parts, locator),
    rows: host.rows
      .slice(0, MAX_LISTED)
      .map(row => ({ ...locator.place(row), action: row.action, id: field(row.id), name: field(row.name) })),
    findings: findingsOf(hits, locator, surface.loadsAnything),
    dependencies: [],
    coverage: {
      complete: !files.gaps.some(({ canRun }) => canRun),
      found,
      read,
      skipped: found - read,
      roles,
      gaps: files.gaps,
    },
    diagnostics: [...files.diagnostics].slice(0, MAX_LISTED).map(text => safeText(text)),
  }
  const imported = [
    ...parts.filter(({ role }) => isRuntime(role)).flatMap(({ facts }) => factsOf(facts, 'package')),
    ...host.rows,
  ].flatMap(({ name }) => name ?? [])
  return {
    observed,
    locator,
    declared: namesOf(manifest, 'dependencies', 'optionalDependencies'),
    imported,
    subpaths: subpathsOf(manifest),
    facts: host.facts,
  }
}
