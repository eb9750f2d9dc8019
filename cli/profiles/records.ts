/** The list of a profile's snapshots. A record holds names only, and so can be read without the key. */
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { attempt, readText, writeAtomically } from '../../evidence/disk.ts'
import { parseManifest } from '../../evidence/profile.ts'
import { UserError } from '../../evidence/words.ts'
import { isPartName } from './parts.ts'

const SNAPSHOT_FORMAT = 1

const objectName = z.string().check(z.regex(/^[\da-f]{32}$/))
const recordSchema = z.object({
  v: z.literal(SNAPSHOT_FORMAT),
  time: z.iso.datetime(),
  /** Taken by a command before it changed the profile. */
  automatic: z.boolean(),
  /** Of what a killed change left, which is no state to go back to unasked. */
  partial: z.optional(z.boolean()),
  note: z.string(),
  plugins: z.array(z.object({ name: z.string(), version: z.string() })),
  /** The object that holds each part. */
  parts: z.record(z.string().check(z.refine(isPartName)), objectName),
  /** For each package that is a link to a folder, the object that holds that folder as a tarball. */
  linked: z.record(z.string(), objectName),
})

export type Snapshot = z.output<typeof recordSchema> & { id: number }

export class Records {
  readonly #folder: string

  constructor(folder: string) {
    this.#folder = folder
  }

  #pathOf(id: number): string {
    return join(this.#folder, `${id}.json`)
  }

  /** Oldest first. */
  #ids(): number[] {
    const names = attempt(() => readdirSync(this.#folder)) ?? []
    return names
      .filter(name => /^\d+\.json$/.test(name))
      .map(name => Number.parseInt(name))
      .sort((a, b) => a - b)
  }

  /** @throws UserError that says why it cannot be read. */
  read(id: number): Snapshot {
    const text = readText(this.#pathOf(id))
    if (text === undefined) throw new UserError(`There is no snapshot ${id}. "stakeout profile list" shows them.`)
    const json = parseManifest(text)
    const { data } = recordSchema.safeParse(json)
    if (data) return { id, ...data }
    const why = Number(json?.v) > SNAPSHOT_FORMAT ? 'was written by a later release' : 'is damaged'
    throw new UserError(`${this.#pathOf(id)} ${why}.`)
  }

  list(): { snapshots: Snapshot[]; problems: string[] } {
    const snapshots: Snapshot[] = []
    const problems: string[] = []
    for (const id of this.#ids()) {
      try {
        snapshots.push(this.read(id))
      } catch (error) {
        problems.push((error as UserError).message)
      }
    }
    return { snapshots, problems }
  }

  add(fields: Omit<Snapshot, 'id' | 'v' | 'time'>): Snapshot {
    const id = (this.#ids().at(-1) ?? 0) + 1
    const record = { v: SNAPSHOT_FORMAT, time: new Date().toISOString(), ...fields } as const
    writeAtomically(this.#pathOf(id), `${JSON.stringify(record)}\n`)
    return { id, ...record }
  }

  remove({ id }: Snapshot): void {
    rmSync(this.#pathOf(id))
  }
}
