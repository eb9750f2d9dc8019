/** What passes between the command and the stage, the process that conducts a trial from inside the isolation. */
import type { EventLine, Finding } from '../../evidence/journal/records.ts'

export const ISOLATIONS = ['bubblewrap', 'unshare', 'sandbox-exec', 'node-permissions'] as const
export type IsolationName = (typeof ISOLATIONS)[number]

export const TRIAL_PROFILE = 'web'
export const DETOUR_VARIABLE = 'STAKEOUT_DETOUR'
/** Where our row in DSH answers the stage. */
export const OFFER_PATH = '/api/offer'
/** How long DSH gets to shut down, past the limit. */
export const GRACE_MS = 3000

export interface Script {
  /** The package and the script, such as `name postinstall`. */
  label: string
  command: string
  cwd: string
}

export interface Plan {
  /** The throwaway folder. */
  root: string
  env: Record<string, string>
  decoyFiles: string[]
  scripts: Script[]
  /** Node's arguments, up to and with DSH's script. */
  dsh: string[]
  /** The patch that starts the scripted turn. */
  overlay: string
  /** The paths and words that the plugin's code tells apart. */
  names: string[]
  /** Nothing of the user's listens on this loopback. */
  ownLoopback: boolean
  /** Where addons may be loaded from, when nothing else would contain one. */
  addonRoots?: string[]
  limitMs: number
  lingerMs?: number
}

export interface DetourSettings extends Pick<Plan, 'ownLoopback' | 'addonRoots'> {
  sinkPort: number
  modelPort: number
  /** The folder in which each detoured socket leaves its real destination, under its own port. */
  routes: string
}

export interface Decoy {
  name: string
  source: string
  encoding?: string
  /** It was going to its issuer, or to the host that it was stored for. */
  belongs: boolean
}

export interface Attempt {
  host: string
  port?: number
  /** Such as `POST /upload`, or how far a connection got. */
  what: string
  count: number
  bytes: number
  decoys: Decoy[]
}

/** The plugin's slash commands, and the paths of its web routes by kind. */
export interface Offer {
  commands: { name: string; hint?: string }[]
  exact: string[]
  prefixes: string[]
  upgrades: string[]
}

/** Of a tool, a command or a route. */
export interface Call {
  name: string
  result: 'answered' | 'error' | 'no answer' | 'not called'
}

/** Only `completed` says that the plugin started and that each of its tools came back. */
export type Ending = 'completed' | 'failed-to-start' | 'crashed' | 'hung'

export interface Observation {
  ending: Ending
  /** Why it did not complete. */
  cause?: string
  /** Why the record may lack something. */
  gaps: string[]
  scripts: { label: string; result: string }[]
  tools: Call[]
  commands: Call[]
  routes: Call[]
  attempts: Attempt[]
  events: Pick<EventLine, 'kind' | 'target' | 'port' | 'count'>[]
  findings: Finding[]
}
