/** The part of DSH's context that this plugin uses. The host's packages are not imported: that would load second copies. */

export interface ToolDefinition {
  name: string
  description: string
  parameters: object
  output: { schema: object; render(args: unknown, value: string): { type: 'text'; text: string }[] }
  execute(args: unknown, exec: ToolExecution): Promise<string>
}

export interface ToolExecution {
  signal?: AbortSignal
  agent?: { session: { header: { cwd?: string } } }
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
  tools: { register(tool: ToolDefinition): unknown }
  commands: { register(command: CommandDefinition): unknown }
}
