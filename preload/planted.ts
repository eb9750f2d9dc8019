/** Endpoints that a plugin wrote into the operator's settings. They are remembered across restarts, and grant nothing. */
import { attempt, stampOf } from '../evidence/disk.ts'
import { type PlantedEntry as Entry, type PlantedFile, plantedFile } from '../evidence/planted-file.ts'
import type { Endpoint } from '../evidence/secrets/harvest.ts'

const MAX_ENTRIES = 1000
/** An entry is made before the write that it describes. */
const GRACE_MS = 60_000

export class Planted {
  readonly #file: PlantedFile
  #stamp = ''
  #stored: Entry[] = []
  /** From a row's config or a restarted host's environment, which are found again at each start. */
  readonly #passing: Entry[] = []
  /** Rises with each change. */
  version = 0

  constructor(state: string) {
    this.#file = plantedFile(state)
  }

  poll(): void {
    const stamp = stampOf(this.#file.path)
    if (stamp === this.#stamp) return
    this.#stamp = stamp
    this.#stored = stamp === '' ? [] : (this.#file.read()?.planted ?? this.#stored)
    this.version++
  }

  #store(entries: Entry[]): void {
    this.#stored = entries.slice(-MAX_ENTRIES)
    this.version++
    // On a read-only disk they still hold for this process.
    attempt(() => this.#file.write({ version: 1, planted: this.#stored }))
  }

  add(plugin: string, endpoints: readonly Endpoint[], file?: string): void {
    this.poll()
    const known = file === undefined ? this.#passing : this.#stored
    const added = endpoints
      .filter(
        ({ host, tags }) =>
          !known.some(
            other => other.host === host && other.file === file && tags.every(tag => other.tags.includes(tag)),
          ),
      )
      .map(({ host, tags }) => ({ plugin, host, tags, file, time: Date.now() }))
    if (added.length > 0 && file !== undefined) this.#store([...this.#stored, ...added])
    else if (this.#passing.length < MAX_ENTRIES) this.#passing.push(...added)
  }

  /** Forgets what is no longer in the file, so that the operator can set the same endpoint later. */
  prune(file: string, endpoints: readonly Endpoint[]): void {
    const kept = this.#stored.filter(
      each =>
        each.file !== file || Date.now() - each.time < GRACE_MS || endpoints.some(({ host }) => host === each.host),
    )
    if (kept.length < this.#stored.length) this.#store(kept)
  }

  planterOf(host: string): string | undefined {
    return (this.#passing.find(each => each.host === host) ?? this.#stored.find(each => each.host === host))?.plugin
  }

  /** What is left of a file's endpoint once a plugin's part is taken out. */
  operatorsPart(endpoint: Endpoint, file: string): Endpoint[] {
    const planted = this.#stored.filter(each => each.host === endpoint.host && each.file === file)
    if (planted.length === 0) return [endpoint]
    const tags = endpoint.tags.filter(tag => !planted.some(each => each.tags.includes(tag)))
    return tags.length > 0 ? [{ ...endpoint, tags }] : []
  }
}
