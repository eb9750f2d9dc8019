import { JournalReader } from '../journal/reader.ts'
import type { LineOf, Stream } from '../journal/records.ts'
import { SeenLines } from './seen-lines.ts'
import type { Source } from './sources.ts'

export interface Batch<Line> {
  source: Source
  lines: Line[]
}

export interface SourceCounts {
  name: string
  /** Those that could be read, duplicates included, whatever the filter. */
  lines: number
  /** Lines that an earlier source holds too. */
  duplicates: number
  damaged: number
  /** Lines written by a later release. */
  newer: number
  /** Why some file could not be read at all. */
  failure?: string
}

/** Reads several journals as one, and counts what it meets. Each stream is meant to be read once. */
export class MergedJournal {
  readonly sources: readonly Source[]
  readonly #parts: { source: Source; reader: JournalReader; lines: number; duplicates: number }[]

  constructor(sources: readonly Source[]) {
    this.sources = sources
    this.#parts = sources.map(source => ({
      source,
      reader: new JournalReader(source.state, source.dir),
      lines: 0,
      duplicates: 0,
    }))
  }

  /** Source by source, each oldest first. Lines that an earlier source holds too are set apart in `copies`. */
  *batches<S extends Stream>(stream: S): Generator<Batch<LineOf<S>> & { copies: LineOf<S>[] }> {
    const seen = this.#parts.length > 1 ? new SeenLines() : undefined
    for (const part of this.#parts) {
      seen?.nextSource()
      for (const texts of part.reader.texts(stream)) {
        const lines: LineOf<S>[] = []
        const copies: LineOf<S>[] = []
        for (const text of texts) {
          const line = part.reader.parse(stream, text)
          if (line) (seen?.isCopy(text.trim()) ? copies : lines).push(line)
        }
        part.lines += lines.length + copies.length
        part.duplicates += copies.length
        yield { source: part.source, lines, copies }
      }
    }
  }

  counts(): SourceCounts[] {
    return this.#parts.map(({ source: { name }, lines, duplicates, reader: { damaged, newer, failure } }) => ({
      name,
      lines,
      duplicates,
      damaged,
      newer,
      failure,
    }))
  }
}
