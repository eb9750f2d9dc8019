import { attempt, disk } from '../disk.ts'
import { LineFile } from './line-file.ts'
import { JournalReader } from './reader.ts'
import type { LineOf, Stream } from './records.ts'
import { journalDir, segmentsOf } from './segments.ts'

/** Some file systems keep times to the nearest two seconds. */
const TIME_SLACK_MS = 2000

/** Follows what this process's run writes to one stream, through rotations. Each line is given once. */
export class Tail<S extends Stream> {
  readonly #dir: string
  readonly #stream: S
  readonly #run: string
  readonly #reader: JournalReader
  #files: LineFile[] = []

  constructor({ state, run }: { state: string; run: string }, stream: S) {
    this.#dir = journalDir(state)
    this.#stream = stream
    this.#run = run
    this.#reader = new JournalReader(state)
  }

  /** The run's lines in the next chunk, which may be none, or `undefined` when all has been read. */
  next(): LineOf<S>[] | undefined {
    const texts = this.#read() ?? (this.#findFiles() ? this.#read() : undefined)
    return texts
      ?.flatMap(text => (text.includes(this.#run) && this.#reader.parse(this.#stream, text)) || [])
      .filter(({ run }) => run === this.#run)
  }

  #read(): string[] | undefined {
    for (const file of this.#files) {
      const texts = attempt(() => file.next())
      if (texts) return texts
    }
    return undefined
  }

  /** Returns whether there are new ones. */
  #findFiles(): boolean {
    const paths = attempt(() => segmentsOf(this.#dir, this.#stream)) ?? []
    const statOf = (path: string): { size: number; mtimeMs: number } | undefined => attempt(() => disk.statSync(path))
    const last = this.#files.at(-1)
    // One that has shrunk was removed and begun again under the same name.
    const kept = last && (statOf(last.path)?.size ?? -1) >= last.position ? [last] : []
    const isRecent = (path: string): boolean =>
      path === paths.at(-1) || (statOf(path)?.mtimeMs ?? 0) >= performance.timeOrigin - TIME_SLACK_MS
    const fresh = kept[0] ? paths.slice(paths.indexOf(kept[0].path) + 1) : paths.filter(isRecent)
    // The file before stays open to reading, since a writer may have chosen it just before another began the next.
    if (fresh.length > 0) this.#files = [...kept, ...fresh.map(path => new LineFile(path))]
    return fresh.length > 0
  }
}
