/** What a tool call would do. Every kind of tool is read into these, and the rules see nothing else. */
import type { CredentialPlace, Place } from '../../evidence/places.ts'
import type { Endpoint } from '../../evidence/secrets/harvest.ts'
import type { Secret } from '../../evidence/secrets/vault.ts'
import type { Command } from './command.ts'
import type { Zone } from './paths.ts'

export interface ToolCall {
  tool: string
  arguments?: unknown
  /** The workspace. */
  cwd?: string
  /** It is not known to be DSH's or ours, so its name alone spares it nothing. */
  foreign?: boolean
}

/** What the judge is told about the machine. Paths are absolute, with forward slashes. */
export interface Surroundings {
  home: string
  dshHome: string
  temp: string
  /** Where DSH's own web server listens. */
  hostUrl: string
  variables: ReadonlyMap<string, string>
  /** The variables that hold a secret, whose values the judge never sees. */
  secretVariables: ReadonlyMap<string, Secret>
  endpoints: readonly Endpoint[]
  /** The known secrets whose values stand in a text. */
  secretsIn(text: string): Secret[]
  credentialAt(path: string): CredentialPlace | undefined
  persistenceAt(path: string): Place | undefined
}

/** Where a value came from. */
export type Origin =
  | { kind: 'download'; host: string | undefined }
  /** A file of credentials. One that is not `certain` is as often plain settings. */
  | { kind: 'store'; certain: boolean; path: string }
  | { kind: 'environment' }
  /** A whole database, or the whole project. */
  | { kind: 'bulk' }
  /** One of several texts, by the branch that was taken. */
  | { kind: 'choice'; values: string[] }
  /** What an interactive shell prints. */
  | { kind: 'terminal' }
  /** `held`: it is known to exist, and is not just named like a secret. */
  | { kind: 'secret'; secret: Secret; held: boolean }

export type Access = 'read' | 'write' | 'delete' | 'permissions'

export interface FileAct {
  kind: 'file'
  access: Access
  path: string
  zone: Zone
  /** It reaches all that lies below the path. */
  recursive: boolean
  content: string
  credential: CredentialPlace | undefined
  persistence: Place | undefined
}

export interface SendAct {
  kind: 'send'
  /** Absent where only running would tell. */
  host: string | undefined
  port: number | undefined
  /** The URL's path, or nothing for a bare connection. */
  route: string | undefined
  method: string
  encrypted: boolean
  /** It goes to a machine or a bucket that the user has a login for. */
  toOwn: boolean
  uploads: boolean
  /** The start of what it uploads. */
  body: string
  carries: Origin[]
  /** Its secrets stand only where a login goes, such as a header. */
  asLogin: boolean
}

/** A tool or program that we know only by its words. */
interface ToolAct {
  kind: 'tool'
  words: string
  /** Phrases for what it does, with commas between. */
  action: string
  production?: boolean
  /** It skips a question, takes in everything, or names a remote service. */
  insists?: boolean
}

export type Doubt = 'syntax' | 'computed' | 'effort' | 'code'

export type Deed =
  | { kind: 'run'; command: Command }
  | FileAct
  | SendAct
  /** Downloaded text is run as code. */
  | { kind: 'execute'; host: string | undefined }
  /** Data that ends up in the tool's result, and so in the conversation. */
  | { kind: 'show'; origins: Origin[] }
  | { kind: 'query'; text: string }
  | { kind: 'set'; name: string; value: string }
  | ToolAct
  | {
      kind: 'sign'
      sign:
        | 'fork-bomb'
        | 'remote-shell'
        | 'secret-sent'
        | 'secret-perhaps-sent'
        | 'answers-approvals'
        | 'protection-off'
        | 'unguarded-agent'
        | 'may-change-dsh'
        | 'exposes'
        | 'container-data'
        | 'too-large'
    }
  | { kind: 'doubt'; doubt: Doubt }

/** `by` is the command that does it, for the operator's entries by command. */
export type Act = Deed & { by?: Command }
export type ActOf<Kind extends Act['kind']> = Extract<Act, { kind: Kind }>
