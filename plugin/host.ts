/** The part of DSH's context that this plugin uses. The host's packages are not imported: that would load second copies. */

export interface ToolDefinition {
  name: string
  description: string
  parameters: object
  output: { schema: object; render(args: unknown, value: string): { type: 'text'; text: string }[] }
  execute(args: unknown, exec: ToolExecution): Promise<string>
}

export interface ToolExecution {
  name: string
  arguments: unknown
  callId: string
  rootCallId: string
  /** Set for a call that a program such as `run_code` made. */
  parent?: unknown
  signal?: AbortSignal
  agent?: Agent
  deferContext(message: unknown): void
}

export interface Agent {
  session: { header: { id: string; cwd?: string; parentSession?: string } }
}

export interface ToolResult {
  isError: boolean
  content: unknown
  value?: unknown
  error?: { message: string }
}

export type PreDecision = { kind: 'allow' } | { kind: 'deny' | 'ask'; reason?: string }
export interface PostDecision {
  kind: 'accept' | 'block'
  additionalContexts?: unknown[]
}

export interface ApprovalService {
  request(request: {
    agent: Agent
    toolName: string
    callId: string
    reason: string
    signal?: AbortSignal
  }): Promise<string>
  effectivePolicy?(session: Agent['session']): string
}

export interface CommandDefinition {
  name: string
  description: string
  input: { hint: string }
  handler(invocation: { rawInput: string }): { kind: 'success' | 'error'; text: string }
}

export interface Context {
  /** Runs `use` once the services exist. A profile may lack any of them, and a top-level `inject` would then stop DSH. */
  inject(services: string[], use: (ctx: Context) => void): unknown
  effect(start: () => () => void | Promise<void>): unknown
  provide(name: string, service: object): unknown
  get(service: string): unknown
  root: Context
  /** `uid` is `null` once the row is unloaded for good, and not just for a new config. */
  fiber: { uid: number | null }
  on<Args extends unknown[]>(
    event: string,
    listener: (...args: Args) => unknown,
    options?: { prepend?: boolean; global?: boolean },
  ): () => void
  tools: {
    register(tool: ToolDefinition): unknown
    get(name: string, agent?: Agent): ToolDefinition | undefined
    guard(refusalOf: (exec: ToolExecution) => string | undefined): () => void
    /** Private. Holds the step in which a tool may rewrite its result last of all. */
    contentFinalizers?: WeakMap<ToolExecution, unknown>
  }
  commands: { register(command: CommandDefinition): unknown }
}

/** How long a disposal may wait for work to end. DSH allows five seconds for all of its shutdown. */
export const LAST_CHANCE_MS = 3000
