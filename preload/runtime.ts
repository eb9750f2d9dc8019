/** Starts the probe, once in a process, whichever copy of the package asks first. */
import { dirname, join } from 'node:path'
import { disk, realPathOf, writeToStandardError } from '../evidence/disk.ts'
import { type Facade, FACADE_KEY, runningProbe } from '../evidence/facade.ts'
import { stateDir } from '../evidence/home.ts'
import type { Insider } from '../evidence/insider.ts'
import { findingsOfRun } from '../evidence/journal/reader.ts'
import type { Status } from '../evidence/journal/records.ts'
import { ownCopyIn, profileDir, STAGED_COPY } from '../evidence/layout.ts'
import { readManifest } from '../evidence/profile.ts'
import { closingLine } from '../evidence/render/status.ts'
import { redact } from '../evidence/secrets/redact.ts'
import { attribution, scopeOwner } from '../probe/attribution.ts'
import { fileWatch } from '../probe/files.ts'
import { guarded, health } from '../probe/hook.ts'
import { hookEnvReads } from '../probe/hooks/env.ts'
import { hasBooted, hostSeamGaps, installHostSeams } from '../probe/host/install.ts'
import { installProbe } from '../probe/install.ts'
import { probe } from '../probe/observer.ts'
import {
  excludeOwnCode,
  isOwnPlugin,
  ownerNamed,
  ownerOfPath,
  packageRootOf,
  watch,
  watchedPlugins,
} from '../probe/owners.ts'
import { framesBelow } from '../probe/stack.ts'
import { hostObserver } from './host.ts'
import { createInsider } from './insider.ts'
import { leaveNodeOptions } from './process.ts'
import { detect, type Start } from './setup.ts'
import { Watchman } from './watchman.ts'

const NO_PRELOAD = 'DSH was started without the preload, so plugins that loaded before ours were not seen starting'
const UNKNOWN_HOST = 'this build of DSH is not recognised, so no plugin is watched'
const STARTED_OFF = 'the mode was off when the plugins started, so their scopes are not known until a restart'

const NO_PLUGIN = "stakeout's plugin has not started, so tool calls are not guarded"
/** By then every row of a profile has started. */
const BOOT_MS = 20_000

const dist = import.meta.dirname
const preload = join(dist, 'preload.cjs')

/** Sets who owns the calls that neither a scope nor a frame accounts for. Returns the name of the script's package. */
function settleOwnership({ setup, handoff }: Start): string | undefined {
  for (const plugin of setup.plugins) watch(plugin)
  attribution.inHost = setup.role === 'host'
  const script = attribution.inHost || !process.argv[1] ? undefined : realPathOf(process.argv[1])
  const root = script === undefined ? undefined : packageRootOf(dirname(script))
  if (handoff && setup.role === 'helper') attribution.sole = ownerNamed(handoff.plugin)
  else if (script !== undefined) Object.assign(attribution, { fallback: ownerOfPath(script), app: root })
  return root === undefined || !attribution.sole ? undefined : String(readManifest(root)?.name)
}

/** `late` says that the plugin is starting the probe, in a host that is running already. */
export function start({ late }: { late: boolean }): Facade {
  const running = runningProbe()
  if (running) return running
  const started = detect()
  const { role, run, home, profile, hostEntry } = started.setup
  const state = stateDir(home)
  const inProfile =
    profile === undefined
      ? []
      : [ownCopyIn(profileDir(home, profile)), join(profileDir(home, profile), STAGED_COPY)]
          .filter(disk.existsSync)
          .map(realPathOf)
  const copies = [dirname(dist), ...inProfile]
  for (const copy of copies) excludeOwnCode(join(copy, 'dist'))
  fileWatch.stateDir = realPathOf(state)
  if (role !== 'program') leaveNodeOptions(preload)
  if (role === 'helper' && process.execArgv[1] === preload) process.execArgv.splice(0, 2)
  if (role === 'host') for (const name of ['STAKEOUT_MODE', 'STAKEOUT_PLUGINS']) delete process.env[name]

  const troubles = new Map<string, string>()

  function status(): Status {
    const { mode } = watchman.policy
    const { gaps, errors } = health()
    if (late) gaps.unshift(role === 'host' ? NO_PRELOAD : UNKNOWN_HOST)
    else if (startedOff && mode !== 'off') gaps.unshift(STARTED_OFF)
    else if (role === 'host' && mode !== 'off') gaps.push(...hostSeamGaps())
    const problems = [
      ...started.problems,
      ...watchman.policy.problems(),
      ...watchman.recorder.problems(),
      ...troubles.values(),
    ].map(text => watchman.clean(text))
    const plugins = watchedPlugins().map(({ name, dir }) => ({ name: redact(name), dir: redact(dir) }))
    return {
      profile,
      plugins,
      mode,
      coverage: mode === 'off' ? 'offline' : gaps.length > 0 ? 'partial' : 'full',
      gaps,
      problems,
      errors,
    }
  }

  let consulted = false
  // `dsh --version` and the like boot no profile, and have nothing to report.
  const keepsStatus = (): boolean => role === 'program' || (role === 'host' && (consulted || hasBooted()))
  const program = settleOwnership(started)
  const watchman: Watchman = new Watchman(started, {
    preload,
    copies,
    program,
    status: () => (keepsStatus() ? status() : undefined),
  })
  const startedOff = !probe.active
  installProbe(watchman, preload)
  if (role === 'host' && hostEntry) installHostSeams(hostObserver(watchman, home), hostEntry, dist, late)
  if (watchman.policy.envReads) hookEnvReads()

  function insider(): Insider | undefined {
    const isOurs = isOwnPlugin(framesBelow(insider, 1)[0]?.getFileName() ?? '') && !scopeOwner()
    return isOurs ? createInsider(watchman, started.setup, troubles) : undefined
  }

  const facade: Facade = Object.freeze({
    insider,
    run,
    state,
    role,
    status,
    findings: () => watchman.recorder.ledger.findings(),
    flush: () => watchman.flush(),
    hello: () => {
      consulted = true
      troubles.delete('plugin')
      watchman.policy.poll(true)
      watchman.recorder.soon()
      return status()
    },
  })
  Object.defineProperty(globalThis, FACADE_KEY, { value: facade })

  // Newer hosts go on when a plugin fails to start, as ours does with a bad config.
  const missesPlugin = (): boolean =>
    role === 'host' && inProfile.length > 0 && probe.active && hasBooted() && !consulted
  if (role === 'host') {
    setTimeout(() => {
      if (!missesPlugin()) return
      troubles.set('plugin', NO_PLUGIN)
      watchman.recorder.soon()
      writeToStandardError(`stakeout: ${NO_PLUGIN}\n`)
    }, BOOT_MS).unref()
  }

  process.on('exit', code =>
    guarded('exit', () => {
      if (code === 0 && missesPlugin()) troubles.set('plugin', NO_PLUGIN)
      watchman.recorder.exit()
      if (!keepsStatus() || !probe.active) return
      const line = closingLine(
        watchman.hasHelpers ? findingsOfRun(facade) : facade.findings(),
        status(),
        watchman.recorder.ledger.unwritten(),
      )
      if (line) writeToStandardError(line)
    }),
  )
  return facade
}
