/** Works out how well a profile is covered, and what would mend it. */
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ContractStore } from '../evidence/contract-store.ts'
import { damageIn } from '../evidence/damage.ts'
import { attempt, disk, makePrivateDir, readText, writeAtomically } from '../evidence/disk.ts'
import { FACADE_KEY } from '../evidence/facade.ts'
import { stateDir } from '../evidence/home.ts'
import { JournalReader } from '../evidence/journal/reader.ts'
import type { Status } from '../evidence/journal/records.ts'
import { operatorLayers, ownCopyIn, profileDir } from '../evidence/layout.ts'
import { configOf, ownRowOf } from '../evidence/own-row.ts'
import { troublesOf } from '../evidence/render/status.ts'
import { shellWord } from '../evidence/text.ts'
import { type Coverage, COVERAGES, messageOf, type Mode } from '../evidence/words.ts'
import { isSupportedNode } from '../preload/process.ts'
import { standingIn } from './install.ts'
import { nodeOptionsWith, preloadOf } from './launch.ts'

export interface Fault {
  /** The best coverage that it leaves. */
  leaves: Coverage
  what: string
  mend: string
}

export interface Diagnosis {
  profile: string
  coverage: Coverage
  mode?: Mode
  /** When DSH last ran with this profile. */
  lastRun?: string
  faults: Fault[]
}

/** Starts the profile's preload in the Node that `dsh` would use, and asks it what it could hook. */
function selfTest(preload: string): Fault[] {
  const scratch = mkdtempSync(join(tmpdir(), 'stakeout-'))
  const env = {
    ...process.env,
    NODE_OPTIONS: nodeOptionsWith(preload),
    STAKEOUT_PLUGINS: scratch,
    STAKEOUT_MODE: 'observe',
    DSH_HOME: scratch,
  }
  const script = `JSON.stringify({ node: process.versions.node, status: globalThis[Symbol.for('${FACADE_KEY.description}')]?.status() })`
  const { stdout } = spawnSync('node', ['--print', script], { env, encoding: 'utf8' })
  rmSync(scratch, { recursive: true })
  const { node, status } = attempt(() => JSON.parse(stdout) as { node: string; status?: Status }) ?? {}
  if (node && !isSupportedNode(node))
    return [
      {
        leaves: 'offline',
        what: `Node ${node} is too old for DSH and the probe`,
        mend: 'Put Node 26 on PATH.',
      },
    ]
  if (!status)
    return [
      { leaves: 'offline', what: 'the preload does not start', mend: 'Check that "node" runs with your NODE_OPTIONS.' },
    ]
  return status.gaps.map(what => ({ leaves: 'partial', what, mend: 'Use Node 26, and update stakeout.' }))
}

function stateFaults(state: string): Fault[] {
  const store = new ContractStore(state)
  const faults = store.plugins().flatMap((plugin): Fault[] => {
    const what = store.load(plugin).problem
    return what === undefined
      ? []
      : [{ leaves: 'full', what, mend: 'Correct the file. Until then its last good version holds.' }]
  })
  for (const what of damageIn(state))
    faults.push({ leaves: 'full', what, mend: 'Nothing needs doing, unless it happens again: then check the disk.' })
  try {
    makePrivateDir(state)
    writeAtomically(join(state, '.writable'), 'yes\n')
    disk.unlinkSync(join(state, '.writable'))
  } catch (error) {
    faults.push({
      leaves: 'partial',
      what: `nothing can be recorded: ${messageOf(error)}`,
      mend: `Make ${state} writable, with free space.`,
    })
  }
  return faults
}

export function diagnose(home: string, profile: string): Diagnosis {
  const init = `Run: stakeout init --profile ${shellWord(profile)}`
  const standing = standingIn(home, profile)
  if (standing === 'absent')
    return {
      profile,
      coverage: 'offline',
      faults: [{ leaves: 'offline', what: 'stakeout is not installed in this profile', mend: init }],
    }

  const faults = [...selfTest(preloadOf(ownCopyIn(profileDir(home, profile)))), ...stateFaults(stateDir(home))]
  if (standing === 'stale')
    faults.push({ leaves: 'full', what: "the profile's copy differs from this one", mend: init })
  let mode: Mode | undefined
  try {
    mode = configOf(ownRowOf(operatorLayers(home, profile).map(path => ({ path, text: readText(path) })))).runtime.mode
    if (mode === 'off')
      faults.push({
        leaves: 'offline',
        what: 'the row is disabled, or its mode is off',
        mend: 'Edit the row stakeout in your cordis.patch.yml.',
      })
  } catch (error) {
    faults.push({
      leaves: 'offline',
      what: messageOf(error),
      mend: 'Correct your cordis.patch.yml: DSH does not start with it.',
    })
  }

  const last = [...new JournalReader(stateDir(home)).lines('runs')].findLast(line => line.profile === profile)
  if (last) {
    const mend = `Start DSH with: stakeout run -- dsh --profile ${shellWord(profile)}`
    faults.push(...last.gaps.map((gap): Fault => ({ leaves: 'partial', what: `in the last run, ${gap}`, mend })))
    const others = troublesOf({ ...last, gaps: [] }).filter(trouble => !faults.some(({ what }) => what === trouble))
    faults.push(
      ...others.map((trouble): Fault => ({
        leaves: 'full',
        what: `in the last run, ${trouble}`,
        mend: 'Mend it, then start DSH again.',
      })),
    )
  }
  const coverage = COVERAGES.find(level => faults.some(({ leaves }) => leaves === level)) ?? 'full'
  return { profile, coverage, mode, lastRun: last && new Date(last.time).toISOString(), faults }
}
