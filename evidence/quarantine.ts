/** The plugins that may not run. Each has a file whose name alone decides, so a damaged file lets nothing out. */
import { join } from 'node:path'
import * as z from 'zod/mini'
import { attempt, disk, readText, writeAtomically } from './disk.ts'
import { fileNameFor } from './text.ts'
import { PACKAGE_NAME, UserError } from './words.ts'

const EXTENSION = '.json'

const noteSchema = z.object({
  version: z.literal(1),
  time: z.number().check(z.gte(0), z.lte(8.64e15)),
  by: z.enum(['command', 'panel']),
})

type Note = z.output<typeof noteSchema>

/** `time` and `by` are absent where the file is damaged. */
export type Quarantined = { plugin: string } & Partial<Omit<Note, 'version'>>

export class Quarantine {
  readonly #dir: string

  constructor(state: string) {
    this.#dir = join(state, 'quarantine')
  }

  #pathOf(plugin: string): string {
    return join(this.#dir, fileNameFor(plugin) + EXTENSION)
  }

  has(plugin: string): boolean {
    return disk.existsSync(this.#pathOf(plugin))
  }

  plugins(): string[] {
    const files = disk.existsSync(this.#dir) ? (attempt(() => disk.readdirSync(this.#dir)) ?? []) : []
    return files
      .filter(file => file.endsWith(EXTENSION))
      .flatMap(file => attempt(() => decodeURIComponent(file.slice(0, -EXTENSION.length))) ?? [])
      .filter(plugin => plugin !== PACKAGE_NAME && this.has(plugin))
      .sort()
  }

  list(): Quarantined[] {
    return this.plugins().map(plugin => {
      const note = attempt(() => noteSchema.parse(JSON.parse(readText(this.#pathOf(plugin)) ?? '')))
      return { plugin, time: note?.time, by: note?.by }
    })
  }

  /** A plugin that is in already keeps its first note. */
  add(plugin: string, by: Note['by']): void {
    if (plugin === PACKAGE_NAME) throw new UserError(`${PACKAGE_NAME} cannot be quarantined`)
    const note: Note = { version: 1, time: Date.now(), by }
    if (!this.has(plugin)) writeAtomically(this.#pathOf(plugin), `${JSON.stringify(note)}\n`)
  }

  lift(plugin: string): void {
    if (!this.has(plugin)) throw new UserError(`${plugin} is not quarantined`)
    disk.unlinkSync(this.#pathOf(plugin))
  }
}
