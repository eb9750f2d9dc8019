import type { Command } from 'commander'
import { emit, EXIT, withOutputOptions, type OutputOptions } from '../scan-output.ts'

type Options = OutputOptions & { failOn: 'block' | 'review' }

async function compare(before: string, after: string, options: Options): Promise<void> {
  const { compareTargets } = await import('../../static/compare.ts')
  const { comparisonDocument } = await import('../../evidence/render/scan-document.ts')
  const { registry, dependencies, failOn } = options
  const comparison = await compareTargets(
    { target: before, registry, dependencies },
    { target: after, registry, dependencies },
  )
  emit(options, comparison, comparisonDocument(comparison))
  if (comparison.after.verdict === 'block') process.exitCode = EXIT.failed
  else if (!comparison.before.complete || !comparison.after.complete) process.exitCode = EXIT.incomplete
  else if (failOn === 'review' && comparison.result === 'review-required') process.exitCode = EXIT.failed
}

export function register(program: Command): void {
  const command = program
    .command('compare')
    .description('say what an update adds')
    .argument('<before>', 'a target as for scan, a report saved as .json, or a report id')
    .argument('<after>', 'the same, for the newer version')
    .addOption(
      program
        .createOption('--fail-on <result>', 'the mildest result that exits 1')
        .choices(['block', 'review'])
        .default('block'),
    )
  withOutputOptions(command).action(compare)
}
