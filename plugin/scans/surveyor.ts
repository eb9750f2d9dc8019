/** Gives an installed plugin's footprint: from the store where its content is known, and otherwise by a scan. */
import { spawn } from 'node:child_process'
import { dirname, join } from 'node:path'
import { attempt, realPathOf } from '../../evidence/disk.ts'
import { type Footprint, installationsOf, keepInstallation } from '../../evidence/footprint.ts'
import { profileDir } from '../../evidence/layout.ts'
import type { Package } from '../../evidence/profile.ts'
import type { ScanReport } from '../../evidence/scan-report.ts'
import { CAPABILITIES, UserError } from '../../evidence/words.ts'
import manifest from '../../package.json' with { type: 'json' }
import { plainNodeEnvironment, Scanner } from '../../static/scanner.ts'
import { contentOf } from './content.ts'

const MAX_SUSPICIONS = 40

export interface Handover {
  state: string
  profile: string | undefined
  plugins: Package[]
}

/** Redacts the secrets that the scanner cannot know by their shape. */
type Clean = (text: string) => string

function footprintIn(report: ScanReport, hash: string, clean: Clean): Footprint {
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

export class Surveyor {
  readonly #state: string
  readonly #profile: string | undefined
  readonly #clean: Clean
  readonly #scanner = new Scanner()

  constructor(state: string, profile: string | undefined, clean: Clean) {
    this.#state = state
    this.#profile = profile
    this.#clean = clean
  }

  async #scan({ name: target, dir: path }: Package, hash: string): Promise<Footprint> {
    // Dependencies lie beside the plugin, anywhere in the profile.
    const bounds = this.#profile === undefined ? [] : [realPathOf(profileDir(dirname(this.#state), this.#profile))]
    return footprintIn(
      await this.#scanner.scan({ target, location: { kind: 'folder', path, bounds } }),
      hash,
      this.#clean,
    )
  }

  /**
   * `onFound` is told before the footprint is stored, so that a crash between the two loses no announcement. Without it
   * the footprint is stored as unseen, and the next run announces it.
   */
  async survey(
    plugin: Package,
    onFound?: (footprint: Footprint, before: Footprint | undefined, isNew: boolean) => void,
  ): Promise<void> {
    const { name, dir } = plugin
    const { version: scanner } = manifest
    const profile = this.#profile
    const known = installationsOf(this.#state, name)
    const previous = known.find(each => each.profile === profile && !each.unseen)
    const { stamp, hash: hashOf } = await contentOf(dir)
    if (previous?.dir === dir && previous.stamp === stamp && previous.scanner === scanner)
      return onFound?.(previous.footprint, undefined, false)
    const hash = await hashOf()
    const footprint =
      known.find(each => each.footprint.hash === hash && each.scanner === scanner)?.footprint ??
      (await this.#scan(plugin, hash))
    const isNew = previous?.footprint.hash !== hash
    onFound?.(footprint, isNew ? previous?.footprint : undefined, isNew)
    const unseen = isNew && !onFound
    // With a state folder that cannot be written, each run scans again.
    attempt(() => keepInstallation(this.#state, name, { profile, dir, stamp, scanner, footprint, unseen }))
  }

  close(): void {
    this.#scanner.close()
  }
}

export function finishApart(state: string, profile: string | undefined, plugins: Package[]): void {
  const handover: Handover = { state, profile, plugins }
  spawn(process.execPath, [join(import.meta.dirname, 'scan-finisher.js'), JSON.stringify(handover)], {
    env: plainNodeEnvironment(),
    detached: true,
    stdio: 'ignore',
    windowsHide: true,
  })
    // The next run starts them again.
    .on('error', () => {})
    .unref()
}
