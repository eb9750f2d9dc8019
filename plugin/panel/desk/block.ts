/** The index of one stretch of a journal file: a few numbers for each line, and the text that can be searched. */

export interface Row {
  /** Where its bytes lie in the file. */
  start: number
  length: number
  time: number
  count: number
  series: number
  text: string
}

export class Block {
  readonly starts: Uint32Array
  readonly lengths: Uint32Array
  readonly times: Float64Array
  readonly counts: Float32Array
  readonly series: Uint32Array
  /** Every row's text in lower case, each ended by a zero byte. One search of it is far quicker than one for each row. */
  readonly #text: Buffer
  readonly #textEnds: Uint32Array

  constructor(rows: readonly Row[]) {
    this.starts = new Uint32Array(rows.map(({ start }) => start))
    this.lengths = new Uint32Array(rows.map(({ length }) => length))
    this.times = new Float64Array(rows.map(({ time }) => time))
    this.counts = new Float32Array(rows.map(({ count }) => count))
    this.series = new Uint32Array(rows.map(({ series }) => series))
    this.#text = Buffer.from(`${rows.map(({ text }) => text.replaceAll('\0', ' ')).join('\0')}\0`.toLowerCase())
    this.#textEnds = new Uint32Array(rows.length)
    for (let row = 0, end = -1; row < rows.length; row++) this.#textEnds[row] = end = this.#text.indexOf(0, end + 1)
  }

  /** The rows that hold `text`, in any case, and pass `test`, in order. */
  select(text: string, test: (series: number, time: number) => boolean): Uint16Array {
    const needle = Buffer.from(text.replaceAll('\0', ' ').toLowerCase())
    const rows = new Uint16Array(this.times.length)
    let size = 0
    for (let row = 0, from = 0, hit = -1; row < rows.length; row++) {
      const end = this.#textEnds[row] as number
      if (hit < from) hit = text === '' ? from : this.#text.indexOf(needle, from)
      if (hit < 0) break
      if (hit <= end && test(this.series[row] as number, this.times[row] as number)) rows[size++] = row
      from = end + 1
    }
    return rows.slice(0, size)
  }
}
