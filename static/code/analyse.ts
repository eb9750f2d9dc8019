/** The way into the analysis of code. */
import { callBack, finish, invoke } from './calls.ts'
import { callApi } from './effects.ts'
import { evaluate } from './expressions.ts'
import type { Fact } from './facts.ts'
import { readKey } from './heap.ts'
import { Machine, type Sources, type Walk } from './machine.ts'
import { inFile, loadFile, runSnippet, runText, valueOfData } from './modules.ts'
import { useConnection } from './network.ts'
import { startPlugin } from './services.ts'
import { load } from './specifiers.ts'
import { runBody } from './statements.ts'
import { join, UNKNOWN, type Value } from './values.ts'

const WALK: Walk = { evaluate, runBody, invoke, callBack, callApi, useConnection, load, runText }

/** How many times over the source may be walked. Code that cannot reach the host's secrets gets one walk. */
const EFFORT = { thorough: 4, quick: 0 }
export type Effort = keyof typeof EFFORT
const STARTING_FUEL = 100_000
const STARTING_RESERVE = 2_000_000

export class Analysis {
  readonly #machine: Machine

  constructor(sources: Sources, effort: Effort) {
    this.#machine = new Machine(sources, WALK, EFFORT[effort])
    this.#machine.fuel = STARTING_FUEL * EFFORT[effort]
    this.#machine.reserve = STARTING_RESERVE
  }

  /** Loads a file and all that it imports. */
  load(file: string): void {
    inFile(this.#machine, file, () => loadFile(this.#machine, file, 0))
  }

  /** Loads a file and starts it as a plugin, with the config that a patch gives it and its `!!js` values. */
  start(file: string, config?: unknown, expressions?: ReadonlyMap<unknown, Value>): void {
    const machine = this.#machine
    inFile(machine, file, () => {
      const exports = loadFile(machine, file, 0)
      startPlugin(machine, join(exports, readKey(machine, exports, 'default', 0)), valueOfData(config, expressions), 0)
    })
  }

  /** Analyses code that stands inside `file`. With an `offset`, all that it does is charged to that place. */
  snippet(file: string, code: string, offset?: number): Value {
    let value = UNKNOWN
    inFile(this.#machine, file, () => (value = runSnippet(this.#machine, code, offset)))
    return value
  }

  /** Enters every function that is left, and returns all that was found. */
  finish(): Fact[] {
    finish(this.#machine, (file, work) => inFile(this.#machine, file, work))
    return this.#machine.facts
  }
}
