/** Works out, once, what this process is and where everything lies. A plugin's workers and children are handed the result. */
import { homedir, tmpdir } from 'node:os'
import { delimiter, dirname } from 'node:path'
import threads from 'node:worker_threads'
import { attempt, realPathOf } from '../evidence/disk.ts'
import type { Facade } from '../evidence/facade.ts'
import { dshHome } from '../evidence/home.ts'
import { HANDOFF_VARIABLE } from '../evidence/node-options.ts'
import { invocationOf, profileDir } from '../evidence/layout.ts'
import { installedIn, type Package, packageAt } from '../evidence/profile.ts'
import type { Endpoint } from '../evidence/secrets/harvest.ts'
import type { Secret } from '../evidence/secrets/vault.ts'
import { type Mode, MODES, PACKAGE_NAME } from '../evidence/words.ts'
import type { CredentialRead } from '../judge/ruling.ts'
import { dshEntry } from './process.ts'

export interface Setup {
  role: Facade['role']
  run: string
  /** DSH's home. */
  home: string
  userHome: string
  workspace: string
  tmp: string
  profile?: string
  patches: string[]
  /** From the launcher or `STAKEOUT_MODE`; it wins over the config. */
  mode?: Mode
  plugins: Package[]
  /** The script of the DSH that this process is, or descends from. */
  hostEntry?: string
  /** The process that the operator started. */
  pid: number
}

export interface Handoff {
  setup: Setup
  plugin: string
  /** The endpoints in the operator's environment. A child's own environment is the plugin's work. */
  endpoints: Endpoint[]
  /** For a child, the variables that hold known secrets, whatever the plugin called them. */
  variables?: Record<string, Secret>
  /** For a worker, the known values. */
  secrets?: [string, Secret][]
  /** For a worker, the credentials that the plugin has read, with times counted back from the handoff. */
  reads?: CredentialRead[]
}

export interface Start {
  setup: Setup
  /** From the plugin that started this process or thread. */
  handoff?: Handoff
  /** The environment before any plugin ran. */
  env: Record<string, string | undefined>
  problems: string[]
}

function takeHandoff(): Handoff | undefined {
  if (!threads.isMainThread) {
    const handoff = threads.getEnvironmentData(HANDOFF_VARIABLE) as Handoff | undefined
    threads.setEnvironmentData(HANDOFF_VARIABLE, undefined)
    return handoff
  }
  const text = process.env[HANDOFF_VARIABLE]
  delete process.env[HANDOFF_VARIABLE]
  return text ? attempt(() => JSON.parse(text) as Handoff) : undefined
}

export function detect(): Start {
  const handoff = takeHandoff()
  const entry = threads.isMainThread ? dshEntry() : undefined
  const env = { ...process.env }
  if (handoff && !entry) return { setup: { ...handoff.setup, role: 'helper' }, handoff, env, problems: [] }

  // A DSH that a plugin restarts is a fresh host, but its mode is still the operator's to choose.
  const asked = handoff ? handoff.setup.mode : env.STAKEOUT_MODE || undefined
  const mode = MODES.find(each => each === asked)
  const home = realPathOf(dshHome())
  const { profile, patches } = invocationOf(entry ? process.argv.slice(2) : [])
  const installed =
    profile === undefined ? [] : installedIn(profileDir(home, profile)).filter(({ name }) => name !== PACKAGE_NAME)
  const named = (env.STAKEOUT_PLUGINS ?? '').split(delimiter).filter(Boolean).map(packageAt)
  const setup: Setup = {
    role: entry ? 'host' : 'program',
    run: `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 6)}`,
    home,
    userHome: realPathOf(homedir()),
    workspace: attempt(() => process.cwd()) ?? dirname(home),
    tmp: realPathOf(tmpdir()),
    profile,
    patches,
    mode,
    plugins: [
      ...installed,
      ...named.map(each =>
        named.some(other => other !== each && other.name === each.name && other.dir !== each.dir)
          ? { ...each, name: each.dir }
          : each,
      ),
    ],
    hostEntry: entry,
    pid: process.pid,
  }
  return {
    setup,
    handoff,
    env,
    problems: asked && !mode ? [`STAKEOUT_MODE must be one of ${MODES.join(', ')}, and is ignored`] : [],
  }
}
