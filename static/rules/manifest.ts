/** What a package says of itself, and whether that fits. */
import type { ScanReport } from '../../evidence/scan-report.ts'
import { dig } from '../../evidence/values.ts'
import type { Site } from '../code/facts.ts'
import type { Files } from '../package/files.ts'
import { namesOf, normalRepository, repositoryOf, textAt } from '../package/manifest.ts'
import type { Part } from '../package/part.ts'
import { INSTALL_SCRIPTS } from '../package/surface.ts'
import type { Hit } from './catalogue.ts'

const FLOATING_SOURCE = /^(?:git\b|github:|https?:|[\w-]+\/)(?!.*#[\da-f]{40}$)/
/** A market or manager of themes installs packages, and is no theme itself. */
const THEME = /(?:^|[/_-])(?:theme|skin)s?(?:$|[_-](?!market|manager|store|hub))/
const BEYOND_A_THEME = ['subprocess', 'credentials', 'dynamic-code'] as const

function siteOf(files: Files, key: string): Site {
  return { file: 'package.json', offset: Math.max(0, files.text('package.json')?.indexOf(`"${key}"`) ?? 0) }
}

export function installScriptsOf(files: Files, manifest: unknown): { site: Site; detail: string }[] {
  const scripts = INSTALL_SCRIPTS.filter(name => textAt(manifest, 'scripts', name)).map(name => ({
    site: siteOf(files, name),
    detail: name,
  }))
  // npm compiles a package that has this file and no install script.
  return scripts.length || !files.tree.files.has('binding.gyp')
    ? scripts
    : [{ site: { file: 'binding.gyp', offset: 0 }, detail: 'node-gyp' }]
}

export function detect(manifest: unknown, host: Part): ScanReport['detection'] {
  const declared = (['bundle', 'profile', 'client'] as const).filter(kind => dig(manifest, 'dsh', kind))
  const clues = [
    host.rows.length > 0 && 'a Cordis file with rows',
    namesOf(manifest, 'dependencies', 'peerDependencies').some(([name]) => name.startsWith('@deepseek-ai/')) &&
      "a dependency on DSH's packages",
    host.facts.some(({ kind }) => kind === 'integration') && "calls to DSH's services",
  ].filter(clue => clue !== false)
  return {
    kinds: [...declared, ...(host.rows.length ? ['cordis' as const] : [])],
    confidence: declared.length
      ? 'high'
      : clues.length > 1 || host.rows.length
        ? 'medium'
        : clues.length
          ? 'low'
          : 'none',
    signals: [...declared.map(kind => `dsh.${kind} in package.json`), ...clues],
  }
}

export function judgeIdentity(files: Files, manifest: unknown, host: Part, expected: string | undefined): Hit[] {
  const hits: Hit[] = []
  if (!dig(manifest, 'dsh') && host.rows.length === 0) {
    const message =
      manifest === undefined
        ? 'It has no package.json to read.'
        : 'Its package.json has no "dsh" field, so DSH will not load it as a plugin.'
    hits.push({ rule: 'not-a-plugin', site: siteOf(files, 'name'), message })
  }
  const named = repositoryOf(manifest)
  const wanted = expected === undefined ? named && files.tree.listedRepository : normalRepository(expected)
  if (wanted && named !== wanted) {
    hits.push({
      rule: 'repository-mismatch',
      site: siteOf(files, 'repository'),
      message: `Its repository is ${named ?? 'not given'}, not ${wanted}.`,
    })
  }
  return hits
}

export function judgeManifest(files: Files, manifest: unknown, capabilities: ScanReport['capabilities']): Hit[] {
  const hits = installScriptsOf(files, manifest).map(({ site, detail }): Hit => ({
    rule: 'install-script',
    site,
    message: `It runs ${detail} when it is installed.`,
  }))
  for (const [name, range] of namesOf(manifest, 'dependencies', 'optionalDependencies')) {
    if (FLOATING_SOURCE.test(range))
      hits.push({
        rule: 'unpinned-source',
        site: siteOf(files, name),
        message: `${name} comes from a URL with no fixed commit.`,
      })
  }
  const powers = BEYOND_A_THEME.filter(capability => capabilities[capability]?.some(({ library }) => !library))
  if (powers.length && THEME.test(textAt(manifest, 'name') ?? '')) {
    hits.push({
      rule: 'purpose-mismatch',
      site: siteOf(files, 'name'),
      message: `It is named as a theme, yet has these capabilities: ${powers.join(', ')}.`,
    })
  }
  return hits
}
