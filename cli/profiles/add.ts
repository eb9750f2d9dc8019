/** `stakeout add`: scan, compare, ask, snapshot, install. */
import { existsSync } from 'node:fs'
import { realPathOf } from '../../evidence/disk.ts'
import { dshHome } from '../../evidence/home.ts'
import { profileDir } from '../../evidence/layout.ts'
import { dependenciesOf } from '../../evidence/profile.ts'
import { type Block, comparisonDocument, scanDocument } from '../../evidence/render/scan-document.ts'
import { type Comparison, outcomeOf, type ScanReport } from '../../evidence/scan-report.ts'
import { printable, shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { compareReports } from '../../static/compare.ts'
import { emit, EXIT } from '../scan-output.ts'
import { type Artifact, firstDifference, obtain, scanArtifact, scanInstalled } from './artifact.ts'
import { History } from './history.ts'
import { installedDir, KEPT_SOURCES } from './places.ts'
import { registryFlags, specifiersIn } from './pnpm.ts'
import { installBesideLost } from './sources.ts'

export interface AddOptions {
  profile: string
  ref?: string
  registry?: string
  yes?: boolean
  force?: boolean
  failOn: 'block' | 'review'
}

/** Not a fault of the input: the command has looked, and will not install. */
class Refusal extends UserError {
  readonly exitCode: number

  constructor(message: string, exitCode: number) {
    super(message)
    this.exitCode = exitCode
  }
}

const show = (document: Block[]): void => emit({ format: 'text', dependencies: true }, undefined, document)
const say = (line: string): void => console.log(printable(line))

function vet(report: ScanReport, subject: string, { force }: AddOptions): void {
  const outcome = outcomeOf(report)
  if (outcome === 'error') throw new UserError(`${subject} could not be scanned: ${report.error}`)
  if (force) return
  if (outcome === 'block') throw new Refusal(`The scan blocks ${subject}. --force overrides that.`, EXIT.failed)
  if (outcome === 'incomplete')
    throw new Refusal(`The scan of ${subject} is incomplete. --force overrides that.`, EXIT.incomplete)
}

async function ask(question: string): Promise<void> {
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw new UserError('There is no terminal to ask on, so nothing is installed. Read the report, then add --yes.')
  const { confirm } = await import('@clack/prompts')
  if ((await confirm({ message: printable(question), initialValue: false, output: process.stderr })) !== true)
    throw new Refusal('Nothing is installed.', EXIT.failed)
}

/** Prints the scan, and what the package changes if it is an update. */
async function review(artifact: Artifact, dir: string): Promise<{ report: ScanReport; comparison?: Comparison }> {
  const { name, withheld } = artifact
  const isUpdate = specifiersIn(dir).some(([other]) => other === name)
  const [report, installed] = await Promise.all([
    scanArtifact(artifact),
    isUpdate ? scanInstalled(dir, name, false) : undefined,
  ])
  const isComparable = installed && installed.error === undefined && report.error === undefined
  const comparison = isComparable ? compareReports(installed, report) : undefined
  const scan = scanDocument([report], true)
  // Each document ends with the same notice.
  show(comparison ? [...scan.slice(0, -1), ...comparisonDocument(comparison)] : scan)
  if (installed?.error) say(`The installed ${name} cannot be compared: ${installed.error}`)
  if (withheld.length > 0) say(`Left out, for the secrets in them: ${withheld.join(', ')}`)
  return { report, comparison }
}

async function installChecked({ home, profile, dir }: History, artifact: Artifact, options: AddOptions): Promise<void> {
  const { name, manifest, files } = artifact
  const notes = installBesideLost(home, profile, artifact, registryFlags(options.registry))
  const differing = firstDifference(files, installedDir(dir, name))
  if (differing !== undefined) throw new UserError(`pnpm did not install ${differing} as it was scanned.`)

  // Only now are its dependencies here to be read.
  if (dependenciesOf(manifest, 'dependencies', 'optionalDependencies').length > 0) {
    const report = await scanInstalled(dir, name, true)
    if (report.dependencies.some(({ verdict, complete }) => verdict === 'block' || !complete))
      show(scanDocument([report], true))
    else
      for (const { name: dependency, verdict } of report.dependencies)
        if (verdict === 'warn') say(`The scan warns of its dependency ${dependency}.`)
    vet(report, `${name} with its dependencies`, options)
  }
  for (const note of notes) say(note)
}

async function addOrRefuse(target: string, options: AddOptions): Promise<void> {
  const { profile, ref, registry, yes, force, failOn } = options
  const home = dshHome()
  const dir = realPathOf(profileDir(home, profile))
  const artifact = await obtain({ target, ref, registry })
  const { name, label } = artifact
  await History.settle(home, profile)

  const { report, comparison } = await review(artifact, dir)
  vet(report, label, options)
  // The same files from a folder of the user's could still change.
  const isKept = new Map(specifiersIn(dir)).get(name)?.includes(KEPT_SOURCES)
  if (comparison?.result === 'unchanged-artifact' && isKept) return say(`Profile ${profile} has these files already.`)
  const needsReview = comparison ? comparison.result === 'review-required' : report.verdict !== 'pass'
  if (failOn === 'review' && needsReview && !force) throw new Refusal(`${label} needs a review.`, EXIT.failed)
  if (!yes) await ask(`Install ${label} in ${existsSync(dir) ? '' : 'the new '}profile ${profile}?`)

  const before = await History.open(home, profile, history =>
    history.change(`before adding ${label}`, () => installChecked(history, artifact, options)),
  )
  say(`Installed ${label} in profile ${profile}. Restart DSH to load it.`)
  if (report.capabilities['install-script']) say('Its install scripts were not run.')
  say(`To go back: stakeout profile restore ${before.id} --profile ${shellWord(profile)}`)
}

export async function add(target: string, options: AddOptions): Promise<void> {
  try {
    await addOrRefuse(target, options)
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    console.error(`stakeout: ${printable(error.message)}`)
    process.exitCode = error.exitCode
  }
}
