/** Scans a package and its dependencies. This loads the native parser, so it runs in the scan worker only. */
import type { CodeReport, ScanDependency, ScanGap, ScanReport } from '../evidence/scan-report.ts'
import { plural } from '../evidence/text.ts'
import { UserError } from '../evidence/words.ts'
import { readDependencies } from './dependencies.ts'
import { LIMITS } from './limits.ts'
import type { ParseWatch } from './package/files.ts'
import { MAX_LISTED, readPackage, SNIPPET_FILE, type Reading } from './read-package.ts'
import { assess } from './report/assess.ts'
import { effectsOf } from './report/code-effects.ts'
import { findingsOf, sortFindings, type PlacedHit } from './report/findings.ts'
import { safeText } from './report/locator.ts'
import type { ScanRequest } from './sources/target.ts'
import { Tree } from './sources/tree.ts'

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
