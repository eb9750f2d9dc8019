import type { Access } from '../acts.ts'
import type { Command } from '../command.ts'
import type { Zone } from '../paths.ts'
import type { Trace } from '../trace.ts'

export interface ShellFunction {
  call(args: string[], input: string, shell: Shell): string
}

/** A shell that is only imagined. Each way of running something notes its acts, and gives what it would print. */
export interface Shell {
  readonly trace: Trace
  cwd: string
  variables: Map<string, string>
  functions: Map<string, ShellFunction>
  /** `$0` and onwards, where they are known. */
  positional: string[] | undefined
  /** A variable's value, if the call or the environment sets it. */
  lookUp(name: string): string | undefined
  assign(name: string, value: string): void
  resolve(path: string): string
  zoneOf(path: string): Zone
  /** What the call itself has put in a file so far. */
  writtenAt(path: string): string | undefined
  file(access: Access, path: string, recursive?: boolean, content?: string): string
  run(argv: readonly string[], input?: string): string
  bash(text: string, input?: string): string
  powershell(text: string): string
  child(): Shell
}

/** Notes what a program does with its arguments. Giving nothing back means that its output is unknown. */
export type Program = (command: Command, shell: Shell) => string | void
