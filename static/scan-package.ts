/** Scans one package. This loads the native parser, so it runs in the scan worker only. */
import { createHash } from 'node:crypto'
import { attempt } from '../evidence/disk.ts'
import type { CodeReport, Role, ScanDependency, ScanGap, ScanReport } from '../evidence/scan-report.ts'
import { plural } from '../evidence/text.ts'
import { dig, getOrCreate } from '../evidence/values.ts'
import { messageOf, UserError } from '../evidence/words.ts'
import { type Fact, factsOf } from './code/facts.ts'
import { LIMITS } from './limits.ts'
import { BINARY_FILE, Files, isRuntime, type ParseWatch } from './package/files.ts'
import { namesOf, packageOf, parseJson, repositoryOf, textAt } from './package/manifest.ts'
import { Resolver } from './package/resolver.ts'
import { Surface, type Part } from './package/surface.ts'
import { assess, type Observed } from './report/assess.ts'
import { effectsOf } from './report/code-effects.ts'
import { findingsOf, sortFindings, type PlacedHit } from './report/findings.ts'
import { Locator, safeText } from './report/locator.ts'
import { capabilitiesOf, destinationsOf, integrationsOf } from './report/profile.ts'
import type { Hit } from './rules/catalogue.ts'
import { judgeCombinations, judgePart } from './rules/code.ts'
import { detect, installScriptsOf, judgeIdentity, judgeManifest } from './rules/manifest.ts'
import { judgePatch } from './rules/patch.ts'
import { judgeText } from './rules/text.ts'
import type { ScanRequest } from './sources/target.ts'
import { Tree } from './sources/tree.ts'

const MAX_LISTED = 200
const MACHINE_CODE = /\.(?:node|exe|dll|so|dylib)$/
const SNIPPET_FILE = 'code.ts'

interface Reading {
  observed: Observed
  locator: Locator
  /** The packages that it declares or imports, with the range or specifier of each. */
  declared: [string, string][]
  imported: string[]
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
function readPackage(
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
    surface.walkRuntime(importedAs ?? [], !importedAs && tree.source.kind !== 'npm')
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
      judgeCombinations(host, ({ site }) => locator.library(site) === undefined),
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
    facts: host.facts,
  }
}

function readDependency(
  name: string,
  open: () => Tree,
  importedAs: string[],
  watch: ParseWatch,
): { entry: ScanDependency; tree?: Tree; reading?: Reading } {
  const prefix = `${name}:`
  const fatal = new Set([...watch.fatal].filter(key => key.startsWith(prefix)).map(key => key.slice(prefix.length)))
  try {
    const tree = open()
    const reading = readPackage(
      tree,
      { target: name },
      { fatal, starting: file => watch.starting(prefix + file) },
      { importedAs },
    )
    const { identity, verdict, capabilities, findings, coverage } = assess(reading.observed)
    const entry = {
      name,
      version: identity.version ?? '',
      scanned: true,
      complete: coverage.complete,
      verdict,
      capabilities,
      findings: findings.filter(finding => finding.verdict !== 'pass'),
    }
    return { entry, tree, reading }
  } catch (error) {
    if (!(error instanceof UserError)) throw error
    return {
      entry: {
        name,
        version: safeText(messageOf(error)),
        scanned: false,
        complete: false,
        capabilities: {},
        findings: [],
      },
    }
  }
}

/** Every installed package that this one leads to, and those that it declares but are not installed. */
function readDependencies(root: Tree, first: Reading, watch: ParseWatch, skip: boolean): ScanDependency[] {
  const entries = new Map<string, ScanDependency>()
  const queue = [{ tree: root, reading: first }]
  for (const { tree, reading } of queue) {
    const wanted = new Map(reading.declared.map(([name]): [string, string[]] => [name, []]))
    for (const specifier of reading.imported) getOrCreate(wanted, packageOf(specifier) ?? '', () => []).push(specifier)
    wanted.delete('')
    wanted.delete(reading.observed.identity.name ?? '')
    for (const [name, specifiers] of wanted) {
      const installed = skip ? undefined : tree.dependency(name)
      const range = tree === root ? first.declared.find(([declared]) => declared === name)?.[1] : undefined
      if (!installed && range !== undefined)
        entries.set(name, {
          name,
          version: safeText(range),
          scanned: false,
          complete: true,
          capabilities: {},
          findings: [],
        })
      if (!installed || entries.has(installed.id)) continue
      if (entries.size >= LIMITS.dependencies)
        throw new UserError(
          `The target has over ${LIMITS.dependencies} dependencies, which is more than a scan accepts.`,
        )
      const { entry, tree: inner, reading: next } = readDependency(name, installed.open, specifiers, watch)
      entries.set(installed.id, entry)
      if (inner && next) queue.push({ tree: inner, reading: next })
    }
  }
  return [...entries.values()]
}

function conclude({ observed, locator }: Reading, dependencies: ScanDependency[]): ScanReport {
  const unread = dependencies
    .filter(({ complete }) => !complete)
    .map(({ name }): ScanGap => ({
      file: `node_modules/${name}`,
      reason: 'dependency',
      detail: 'some of its code was not read',
      canRun: true,
    }))
  const gaps = [...observed.coverage.gaps, ...unread].sort((a, b) => Number(b.canRun) - Number(a.canRun))
  const running = gaps.filter(({ canRun }) => canRun)
  const hits = dependencies.flatMap(({ name, verdict, findings }): PlacedHit[] =>
    verdict === 'block'
      ? [
          {
            rule: 'dependency-blocked',
            role: 'host',
            site: { file: 'package.json', offset: 0 },
            message: `${name}: ${findings[0]?.message}`,
          },
        ]
      : [],
  )
  const [first] = running
  if (first) {
    const others = running.length > 1 ? ` Coverage lists ${plural(running.length - 1, 'more gap')}.` : ''
    hits.push({
      rule: 'incomplete-scan',
      role: 'host',
      site: { file: first.file, offset: 0 },
      message: `${first.file} was not read in full: ${first.detail}.${others}`,
    })
  }
  const listed = gaps
    .slice(0, MAX_LISTED)
    .map(gap => ({ ...gap, file: safeText(gap.file), detail: safeText(gap.detail) }))
  return assess({
    ...observed,
    dependencies,
    findings: sortFindings([...observed.findings, ...findingsOf(hits, locator)]),
    coverage: { ...observed.coverage, complete: !first, gaps: listed },
  })
}

export function scanTree(tree: Tree, request: ScanRequest, watch: ParseWatch): ScanReport {
  if (tree.files.size === 0 && tree.gaps.length === 0) throw new UserError('There are no files in it.')
  const reading = readPackage(tree, request, watch)
  return conclude(reading, readDependencies(tree, reading, watch, request.dependencies === false))
}

/** Scans JavaScript or TypeScript that is no file, as host code. `return` and `await` may stand at its top. */
export function scanSnippet(code: string, watch: ParseWatch): CodeReport {
  const content = Buffer.from(code)
  if (content.length > LIMITS.fileBytes) throw new UserError('The code is longer than a scan accepts.')
  const tree = new Tree({ kind: 'code' })
  tree.files.set(SNIPPET_FILE, { size: content.length, read: () => content })
  const reading = readPackage(tree, { target: 'code' }, watch, { code })
  return { ...conclude(reading, []), effects: reading.facts.flatMap(effectsOf) }
}
