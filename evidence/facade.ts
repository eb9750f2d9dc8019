/** All that a running probe shows to other code in its process. Any plugin can reach it, so it only reads. */

import type { Insider } from './insider.ts'
import type { Finding, Status } from './journal/records.ts'

/** Copies of different releases meet here, so members are added and never changed. */
export interface Facade {
  readonly run: string
  readonly state: string
  /** `host` is DSH, `program` any other program with watched packages, and `helper` a plugin's worker or child. */
  readonly role: 'host' | 'program' | 'helper'
  status(): Status
  /** The plugin has started. Reads the operator's files again, and gives the status to show. */
  hello(): Status
  /** This process's findings, those that could not be written included. */
  findings(): Finding[]
  /** Writes what is buffered. */
  flush(): void
  /** Answers only our own code. An older probe has no such member. */
  insider?(): Insider | undefined
}

export const FACADE_KEY = Symbol.for('dsh-stakeout.probe')

export function runningProbe(): Facade | undefined {
  return (globalThis as { [FACADE_KEY]?: Facade })[FACADE_KEY]
}
