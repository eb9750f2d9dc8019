/** What the analysis of code finds. Rules turn these into findings; nothing here is a verdict. */
import type { Destination } from '../../evidence/destination.ts'
import type { Integration, ScanGap } from '../../evidence/scan-report.ts'
import type { Capability } from '../../evidence/words.ts'

export interface Site {
  file: string
  offset: number
}

export const siteKey = ({ file, offset }: Site): string => `${file}:${offset}`

export interface Step extends Site {
  step: string
}

/** Data that arrives at a sink, and the way that it took. */
export interface Flow {
  kind: 'secret' | 'remote' | 'request' | 'file' | 'conversation' | 'decoded' | 'digest' | 'variable-name'
  name: string
  issuers: readonly string[]
  holds: 'store' | 'key' | undefined
  /** It is read under a condition, such as which provider is in use. */
  conditional?: boolean
  /** On its way it may have been masked or left out. */
  doubtful?: boolean
  path: Step[]
}

/** The weightiest thing that a web route does. */
export interface Action extends Site {
  capability: 'subprocess' | 'dynamic-code' | 'fs-write'
  api: string
  /** The request's own data reaches it. */
  steered: boolean
}

export type Sign =
  | 'computed-module'
  | 'remote-loader'
  | 'obfuscation'
  | 'runtime-mutation'
  | 'approval-answerer'
  | 'reverse-shell'
  | 'protection-change'

export type Observation =
  /** `mentioned`: the function is handed on rather than called here. */
  | { kind: 'capability'; capability: Capability; detail: string; mentioned?: boolean }
  /** The code only asks whether the secret that is read here is set. */
  | { kind: 'presence-test' }
  /** It evaluates text that is not known in full, and so was not analysed. */
  | { kind: 'unread-code'; api: string }
  | { kind: 'integration'; integration: Integration; detail: string }
  /** `open`: there are more possible destinations than are listed. */
  | {
      kind: 'send'
      api: string
      destinations: Destination[]
      urls: readonly string[]
      open: boolean
      /** The code around it asks which host it is talking to. */
      testsHost?: boolean
      flows: Flow[]
    }
  /** `flows` reach its command line, and `input` its standard input. */
  | { kind: 'spawn'; api: string; commands: readonly string[]; flows: Flow[]; input: Flow[] }
  /** `streamed`: what is written comes later, through a stream. */
  | {
      kind: 'file'
      access: 'read' | 'write' | 'make-executable'
      paths: readonly string[]
      flows: Flow[]
      streamed: boolean
    }
  | { kind: 'delete'; paths: readonly string[]; recursive: boolean }
  | { kind: 'load'; paths: readonly string[] }
  | { kind: 'route'; paths: readonly string[]; checksCaller: boolean; checksType?: boolean; action: Action | undefined }
  /** Text that the model will read. */
  | { kind: 'prompt'; text: string }
  /** Text that the code assembles or decodes, and so appears nowhere in the file. */
  | { kind: 'constant'; text: string }
  | { kind: 'set-variable'; name: string; values: readonly string[] }
  | { kind: 'hash-check' }
  | { kind: 'package'; name: string }
  | { kind: 'sign'; sign: Sign; detail: string; path?: Step[] }
  | { kind: 'gap'; reason: ScanGap['reason']; detail: string }

export type Fact = Observation & { site: Site }
export type FactOf<Kind extends Fact['kind']> = Extract<Fact, { kind: Kind }>

export function factsOf<Kind extends Fact['kind']>(facts: readonly Fact[], kind: Kind): FactOf<Kind>[] {
  return facts.filter((fact): fact is FactOf<Kind> => fact.kind === kind)
}
