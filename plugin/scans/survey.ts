/** Gives an installed plugin's footprint: from the store where its content is known, and otherwise by a scan. */
import { attempt } from '../../evidence/disk.ts'
import { type Footprint, installationsOf, keepInstallation } from '../../evidence/footprint.ts'
import type { Package } from '../../evidence/profile.ts'
import type { ScanReport } from '../../evidence/scan-report.ts'
import { CAPABILITIES, UserError } from '../../evidence/words.ts'
import manifest from '../../package.json' with { type: 'json' }
import { contentOf } from './content.ts'

const MAX_SUSPICIONS = 40

export interface Site {
  state: string
  profile: string | undefined
  scan(plugin: Package): Promise<ScanReport>
  /** Redacts the secrets that only the running probe knows. */
  clean(text: string): string
}

function footprintIn(report: ScanReport, hash: string, { clean }: Site): Footprint {
  const { error, identity, verdict, coverage, dependencies, findings } = report
  if (error !== undefined) throw new UserError(error)
  const suspicions = [
    ...findings.filter(finding => finding.verdict !== 'pass'),
    ...dependencies.flatMap(({ name, findings: its }) => its.map(each => ({ ...each, file: `${name}/${each.file}` }))),
  ]
  return {
    hash,
    version: identity.version && clean(identity.version),
    verdict,
    complete: coverage.complete,
    can: CAPABILITIES.filter(each => [report, ...dependencies].some(({ capabilities }) => each in capabilities)),
    libraries: dependencies.flatMap(({ name, scanned }) => (scanned ? clean(name) : [])),
    suspicions: suspicions
      .slice(0, MAX_SUSPICIONS)
      .map(({ rule, file, line, message }) => ({ rule, file: clean(file), line, message: clean(message) })),
  }
}

/** `onFound` is told before the footprint is stored, so that a crash between the two loses no announcement. */
export async function survey(
  plugin: Package,
  site: Site,
  onFound: (footprint: Footprint, before: Footprint | undefined, isNew: boolean) => void,
): Promise<Footprint> {
  const { state, profile } = site
  const { name, dir } = plugin
  const { version: scanner } = manifest
  const known = installationsOf(state, name)
  const previous = known.find(each => each.profile === profile)
  const { stamp, hash: hashOf } = await contentOf(dir)
  if (previous?.dir === dir && previous.stamp === stamp && previous.scanner === scanner) {
    onFound(previous.footprint, undefined, false)
    return previous.footprint
  }
  const hash = await hashOf()
  const footprint =
    known.find(each => each.footprint.hash === hash && each.scanner === scanner)?.footprint ??
    footprintIn(await site.scan(plugin), hash, site)
  const isNew = previous?.footprint.hash !== hash
  onFound(footprint, isNew ? previous?.footprint : undefined, isNew)
  // With a state folder that cannot be written, each run scans again.
  attempt(() => keepInstallation(state, name, { profile, dir, stamp, scanner, footprint }))
  return footprint
}
