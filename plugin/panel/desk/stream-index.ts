/** Follows one stream of the journal, and finds any stretch of its matching lines without reading the others. */
import { LRUCache } from 'lru-cache'
import { attempt, disk, withFile } from '../../../evidence/disk.ts'
import { JournalReader } from '../../../evidence/journal/reader.ts'
import type { LineOf, Stream } from '../../../evidence/journal/records.ts'
import { journalDir, segmentsOf } from '../../../evidence/journal/segments.ts'
import { getOrCreate } from '../../../evidence/values.ts'
import type { Rows } from '../answers.ts'
import type { Filter, Slice } from '../requests.ts'
import { Block, type Row } from './block.ts'

export interface Series {
  plugin: string
  kind: string
  mark: 'blocked' | 'flagged' | undefined
}

/** What the index keeps of a line. */
export type Facets = Series & Pick<Row, 'count' | 'text'>

type Selections = WeakMap<Block, Uint16Array>

interface Segment {
  path: string
  /** Tells a file from a later one of the same name. */
  identity: string
  size: number
  /** How far it has been read, and where its last whole line ends. */
  seen: number
  indexed: number
  /** Each with a number that rises through the journal. */
  blocks: [order: number, block: Block][]
}

/** Holds fewer lines than a block can number, and is read in some milliseconds. */
const BLOCK_BYTES = 512 * 1024
const LINE_BREAK = 0x0a

function readAt(path: string, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length)
  const size = withFile(path, 'r', fd => disk.readSync(fd, bytes, 0, length, position))
  return bytes.subarray(0, size)
}

export class StreamIndex<S extends Stream> {
  readonly reader: JournalReader
  readonly #dir: string
  readonly #stream: S
  readonly #take: (line: LineOf<S>) => Facets | undefined
  readonly #series: Series[] = []
  readonly #seriesNumbers = new Map<string, Map<string, number>>()
  readonly #selections = new LRUCache<string, Selections>({ max: 8 })
  /** Newest first. */
  #segments: Segment[] = []

  /** `take` is shown each line once, and gives nothing for one that is not to be listed. */
  constructor(state: string, stream: S, take: (line: LineOf<S>) => Facets | undefined) {
    this.reader = new JournalReader(state)
    this.#dir = journalDir(state)
    this.#stream = stream
    this.#take = take
  }

  get progress(): number {
    const sum = (key: 'seen' | 'size'): number => this.#segments.reduce((total, segment) => total + segment[key], 0)
    return sum('size') === 0 ? 1 : sum('seen') / sum('size')
  }

  /** Notes what was appended, begun and removed. */
  look(): void {
    const before = this.#segments
    const paths = this.reader.orNothing(() => segmentsOf(this.#dir, this.#stream)) ?? []
    this.#segments = paths.reverse().flatMap(path => {
      const stats = this.reader.orNothing(() => disk.statSync(path))
      if (!stats?.isFile()) return []
      const { size } = stats
      const identity = `${path} ${stats.ino} ${stats.birthtimeMs}`
      const known = before.find(segment => segment.identity === identity && segment.seen <= size)
      return known ? Object.assign(known, { size }) : { path, identity, size, seen: 0, indexed: 0, blocks: [] }
    })
  }

  /** Reads on for about this long, newest file first. Returns whether all is read. */
  advance(milliseconds: number): boolean {
    const deadline = performance.now() + milliseconds
    for (const segment of this.#segments) {
      while (segment.seen < segment.size) {
        this.#readBlock(segment)
        if (performance.now() > deadline) return false
      }
    }
    return true
  }

  #readBlock(segment: Segment): void {
    const { path, indexed, size } = segment
    const length = Math.min(BLOCK_BYTES, size - indexed)
    const bytes = this.reader.orNothing(() => readAt(path, indexed, length)) ?? Buffer.alloc(0)
    const rows: Row[] = []
    let start = 0
    for (let end; (end = bytes.indexOf(LINE_BREAK, start)) >= 0; start = end + 1) {
      const line = this.reader.parse(this.#stream, bytes.toString('utf8', start, end))
      const facets = line && this.#take(line)
      if (!facets) continue
      const { count, text } = facets
      const series = this.#numberOf(facets)
      rows.push({ start: indexed + start, length: end - start, time: line.time, count, series, text })
    }
    // No line of ours fills a block. Its end is counted as damaged when it comes.
    segment.indexed += start === 0 && bytes.length === BLOCK_BYTES ? BLOCK_BYTES : start
    segment.seen = bytes.length < length ? size : indexed + length
    const order = Number(/(\d+)\.jsonl$/.exec(path)?.[1]) * 2 ** 32 + indexed
    if (rows.length > 0) segment.blocks.unshift([order, new Block(rows)])
  }

  #numberOf({ plugin, kind, mark }: Series): number {
    const numbers = getOrCreate(this.#seriesNumbers, plugin, () => new Map<string, number>())
    return getOrCreate(numbers, mark ? `${kind} ${mark}` : kind, () => this.#series.push({ plugin, kind, mark }) - 1)
  }

  /** Newest first. A block never changes, so what a filter selects in it is worked out once. */
  *#select(filter: Filter): Generator<{ path: string; order: number; block: Block; rows: Uint16Array }> {
    const { plugin, kind, marked, text = '', since = 0, until = Infinity } = filter
    const known = getOrCreate<string, Selections>(this.#selections, JSON.stringify(filter), () => new WeakMap())
    const wanted = this.#series.map(
      each => (plugin ?? each.plugin) === each.plugin && (kind ?? each.kind) === each.kind && (!marked || !!each.mark),
    )
    const test = (series: number, time: number): boolean => wanted[series] === true && time >= since && time < until
    for (const { path, blocks } of this.#segments)
      for (const [order, block] of blocks)
        yield { path, order, block, rows: getOrCreate(known, block, () => block.select(text, test)) }
  }

  slice({ filter, offset, limit, upTo = Infinity }: Slice): Rows<LineOf<S>> {
    const answer: Rows<LineOf<S>> = { total: 0, newer: 0, latest: 0, offset, rows: [] }
    for (const { path, order, block, rows } of this.#select(filter)) {
      if (order > upTo) {
        answer.newer += rows.length
        continue
      }
      answer.latest = Math.max(answer.latest, order)
      for (let at = Math.max(0, offset - answer.total); at < rows.length && answer.rows.length < limit; at++) {
        const row = rows[rows.length - 1 - at] as number
        const text = attempt(() => readAt(path, block.starts[row] as number, block.lengths[row] as number).toString())
        answer.rows.push(this.reader.parse(this.#stream, text ?? '') ?? null)
      }
      answer.total += rows.length
    }
    return answer
  }

  each(visit: (time: number, count: number, mark: Series['mark']) => void): void {
    for (const { block, rows } of this.#select({}))
      for (const row of rows)
        visit(block.times[row] as number, block.counts[row] as number, this.#series[block.series[row] as number]?.mark)
  }
}
