/** The work of `stakeout trial`. */
import { readFileSync } from 'node:fs'
import { constants } from 'node:os'
import { redact } from '../../evidence/secrets/redact.ts'
import { printable } from '../../evidence/text.ts'
import { parseYaml } from '../../evidence/yaml.ts'
import { UserError } from '../../evidence/words.ts'
import { INTERRUPTS } from '../launch.ts'
import { type Artifact, obtain, scanInstalled } from '../profiles/artifact.ts'
import { emit, EXIT, type OutputOptions } from '../scan-output.ts'
import { trialDocument, type TrialResult } from '../trial/document.ts'
import { findHost, type Host } from '../trial/host.ts'
import { findIsolation, inSandbox, type Isolation, layersOf, permissionFlags } from '../trial/isolation.ts'
import { namesIn } from '../trial/names.ts'
import type { Observation, Plan } from '../trial/plan.ts'
import { changesBetween, reportOf, TRIAL_FORMAT, type TrialReport } from '../trial/report.ts'
import { TrialSet } from '../trial/set.ts'
import { supervise } from '../trial/supervise.ts'

export interface TrialOptions extends OutputOptions {
  timeout: number
  linger?: number
  patch?: string
  without?: string[]
  unisolated?: boolean
  failOn: 'block' | 'warn'
}

function readPatch(path: string): string {
  const text = new TextDecoder().decode(readFileSync(path))
  if (!Array.isArray(parseYaml(text, path))) throw new UserError(`${path} is not a patch: expected a list of rows`)
  return text
}

function planOf(
  set: TrialSet,
  host: Host,
  isolation: Isolation,
  options: TrialOptions,
): Omit<Plan, 'scripts' | 'names'> {
  return {
    root: set.root,
    ...set.furnish(host),
    dsh: [...permissionFlags(isolation, host, set.root), host.script],
    ownLoopback: isolation.sandbox?.ownLoopback ?? false,
    addonRoots: isolation.sandbox ? undefined : host.roots,
    limitMs: options.timeout * 1000,
    lingerMs: options.linger === undefined ? undefined : options.linger * 1000,
  }
}

interface Venue {
  set: TrialSet
  host: Host
  artifact: Artifact
}

async function tryOut(
  { set, host, artifact }: Venue,
  isolation: Isolation,
  options: TrialOptions,
  signal: AbortSignal,
): Promise<TrialReport> {
  const target = redact(artifact.target)
  // Before it runs, and so before it can change its own files.
  const scan = await scanInstalled(set.profile, artifact.name, options.dependencies)
  if (scan.error !== undefined) throw new UserError(`${target}: ${scan.error}`)
  const isLoaded = set.loads(artifact.name)
  const scripts = set.scripts(artifact.name)
  // Node's permission model does not hold a shell.
  const runsScripts = isolation.sandbox !== undefined
  const plan = {
    ...planOf(set, host, isolation, options),
    names: namesIn(artifact),
    scripts: runsScripts ? scripts : [],
  }
  const raw = await supervise(inSandbox(isolation.sandbox, host, set.root), plan, signal)
  const seen = JSON.parse(JSON.stringify(raw), (_, value: unknown) =>
    typeof value === 'string' ? set.shorten(value) : value,
  ) as Observation
  if (!runsScripts && scripts.length > 0) {
    seen.scripts = scripts.map(({ label }) => ({ label, result: 'not run' }))
    seen.gaps.push('install scripts run only in a sandbox of the operating system')
  }
  if (!isLoaded) seen.gaps.push('it declares no dsh.bundle and no --patch row names it, so DSH did not load it')
  return reportOf(target, { ...scan, target, source: artifact.origin.source }, seen)
}

async function tryAll(
  artifacts: Artifact[],
  sets: TrialSet[],
  options: TrialOptions,
  signal: AbortSignal,
): Promise<TrialResult> {
  const patch = options.patch === undefined ? undefined : readPatch(options.patch)
  const venues = artifacts.map((artifact): Venue => {
    const set = new TrialSet()
    sets.push(set)
    return { set, artifact, host: findHost(set.dshHome) }
  })
  const isolation = await findIsolation((venues[0] as Venue).host, options.without ?? [])
  const { unused } = isolation
  const inForce = layersOf(isolation)
  if (inForce.length === 0 && !options.unisolated) {
    const reasons = unused.map(({ name, why }) => `${name}: ${why}`).join('; ')
    throw new UserError(`No isolation is available (${reasons}). --unisolated runs the plugin with all of your rights.`)
  }
  for (const { set, artifact } of venues) set.install(artifact, patch, options.registry)
  const names = inForce.map(({ name }) => name).join(' and ') || 'no isolation'
  console.error(
    printable(
      `Trying ${artifacts.map(({ label }) => label).join(' and ')} under ${names}, for up to ${options.timeout} s.`,
    ),
  )

  // Every run must be over before its folder is removed.
  const runs = await Promise.allSettled(venues.map(venue => tryOut(venue, isolation, options, signal)))
  const trials = runs.map(run => {
    if (run.status === 'rejected') throw run.reason
    return run.value
  })
  const [before, after] = trials
  return {
    format: TRIAL_FORMAT,
    isolation: { inForce, unused },
    trials,
    changes: before && after && changesBetween(before, after),
  }
}

export async function trial(targets: string[], options: TrialOptions): Promise<void> {
  const artifacts: Artifact[] = []
  for (const target of targets) artifacts.push(await obtain({ target, registry: options.registry }))
  const interrupted = new AbortController()
  for (const name of INTERRUPTS) process.once(name, () => interrupted.abort(128 + constants.signals[name]))
  const sets: TrialSet[] = []
  const result = await tryAll(artifacts, sets, options, interrupted.signal).finally(() => {
    for (const set of sets) set.remove()
  })
  if (interrupted.signal.aborted) return void (process.exitCode = interrupted.signal.reason as number)

  emit(options, result, trialDocument(result, options.format === 'text'))
  const outcomes = result.trials.map(({ outcome }) => outcome)
  const newest = outcomes.at(-1)
  if (newest === 'block') process.exitCode = EXIT.failed
  else if (outcomes.includes('incomplete')) process.exitCode = EXIT.incomplete
  else if (newest === options.failOn) process.exitCode = EXIT.failed
}
