/** A small JSON file of ours that cannot be made anew. A spare copy stands in for one that is damaged. */
import { basename, dirname, join } from 'node:path'
import type * as z from 'zod/mini'
import { attempt, disk, readText, writeAtomically } from './disk.ts'

export class StoredJson<Value> {
  readonly path: string
  readonly #spare: string
  readonly #schema: z.ZodMiniType<Value>

  constructor(path: string, schema: z.ZodMiniType<Value>) {
    this.path = path
    this.#spare = join(dirname(path), `.${basename(path)}.spare`)
    this.#schema = schema
  }

  #parse(path: string): Value | undefined {
    return this.#schema.safeParse(attempt(() => JSON.parse(readText(path) ?? ''))).data
  }

  /** `undefined` where there is no such file, or neither copy can be read. */
  read(): Value | undefined {
    return disk.existsSync(this.path) ? (this.#parse(this.path) ?? this.#parse(this.#spare)) : undefined
  }

  problem(): string | undefined {
    if (!disk.existsSync(this.path) || this.#parse(this.path)) return undefined
    const effect = this.#parse(this.#spare) ? 'its spare copy is used' : 'it counts as empty'
    return `${this.path} is damaged or from a later release, and ${effect}`
  }

  /** A file that cannot be read is set aside, never written over. */
  write(value: Value): void {
    const text = `${JSON.stringify(value, null, 2)}\n`
    if (this.problem()) writeAtomically(`${this.path}.damaged`, readText(this.path) ?? '')
    for (const path of [this.path, this.#spare]) writeAtomically(path, text)
  }
}
