import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Command } from 'commander'
import type { ScanReport } from '../../evidence/scan-report.ts'
import { redact } from '../../evidence/secrets/redact.ts'
import { printable } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import type { ScanRequest } from '../../static/sources/target.ts'
import { emit, EXIT, withOutputOptions, type OutputOptions } from '../scan-output.ts'

interface Options extends OutputOptions {
  profile?: string
  list?: string
  ref?: string
  expectRepository?: string
  failOn: 'block' | 'warn'
}

/** A target on each line. Paths start from the list's own folder. */
function requestsIn(list: string): ScanRequest[] {
  const lines = readFileSync(list, 'utf8')
    .split('\n')
    .map(line => line.trim())
  return lines.filter(line => line && !line.startsWith('#')).map(target => ({ target, cwd: dirname(list) }))
}

function exitCodeOf(reports: ScanReport[], failOn: Options['failOn']): number {
  if (reports.some(({ verdict }) => verdict === 'block')) return EXIT.failed
  if (reports.some(({ error }) => error !== undefined)) return EXIT.error
  if (reports.some(({ coverage }) => !coverage.complete)) return EXIT.incomplete
  return reports.some(({ verdict }) => verdict === failOn) ? EXIT.failed : EXIT.passed
}

async function scan(targets: string[], options: Options): Promise<void> {
  const { profile, list, ref, registry, dependencies, expectRepository: expectedRepository, format } = options
  if (targets.length === 0 && profile === undefined && list === undefined) {
    throw new UserError('Give a folder, a tarball, name@version, a git URL, --list or --profile.')
  }
  const { scanBatch } = await import('../../static/scanner.ts')
  const requests = [
    ...targets.map(target => ({ target, ref, expectedRepository })),
    ...(list === undefined ? [] : requestsIn(list)),
    ...(profile === undefined ? [] : (await import('../../static/sources/target.ts')).requestsForProfile(profile)),
  ].map(request => ({ ...request, registry, dependencies }))
  const reports = await scanBatch(requests, {
    known: async ({ target }) =>
      target.startsWith('report:') ? (await import('../../static/saved.ts')).keptReport(target) : undefined,
    onProgress: (target, index, total) =>
      total > 1 && console.error(`[${index + 1}/${total}] ${printable(redact(target))}`),
  })

  const { scanDocument } = await import('../../evidence/render/scan-document.ts')
  const { totalsOf } = await import('../../evidence/scan-report.ts')
  const { asSarif } = await import('../../evidence/render/scan-sarif.ts')
  const { titleOfRule } = await import('../../static/rules/catalogue.ts')
  emit(
    options,
    format === 'sarif' ? asSarif(reports, titleOfRule) : { reports, totals: totalsOf(reports) },
    scanDocument(reports, format === 'text'),
  )
  for (const { target, error } of reports)
    if (error !== undefined) console.error(`stakeout: ${printable(`${target}: ${error}`)}`)
  process.exitCode = exitCodeOf(reports, options.failOn)
}

export function register(program: Command): void {
  const command = program
    .command('scan')
    .description('read plugins without running them, and say what they can do')
    .argument('[targets...]', 'a folder, a tarball, name@version, npm:name, or a GitHub or git URL')
    .option('--profile <name>', 'all that is installed in a DSH profile')
    .option('--list <file>', 'the targets in a file, one on each line')
    .option('--ref <ref>', 'a git branch, tag or commit')
    .option('--expect-repository <url>', 'warn if the package names another repository')
    .addOption(
      program
        .createOption('--fail-on <verdict>', 'the mildest verdict that exits 1')
        .choices(['block', 'warn'])
        .default('block'),
    )
  withOutputOptions(command, 'sarif').action(scan)
}
