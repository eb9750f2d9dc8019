const FIRST_SLOTS = 1024
/** A slot is the two halves of a hash, and the last source that held it. Zero there marks a free slot. */
const SLOT = 3
const WORD = 4

/** Drawn anew, so that nobody can prepare a line that passes for another. */
const seed = (): number => (Math.random() * 2 ** 32) | 0

/**
 * Knows which lines an earlier source held, by a 64-bit hash of each: a set of strings would take ten times the memory.
 * Equal lines within one source are separate calls, such as two workers', so the second of them only matches a second.
 */
export class SeenLines {
  readonly #seeds = [seed(), seed()] as const
  #table = new Int32Array(FIRST_SLOTS * SLOT)
  /** Two views of the line in hand. Hashing it by words takes a quarter of the time that characters do. */
  #words = new Int32Array()
  #bytes = Buffer.alloc(0)
  #used = 0
  #source = 0
  /** For the few lines that this source holds more than once, how often again so far. */
  readonly #again = new Map<string, number>()

  /** Call before each source's lines. */
  nextSource(): void {
    this.#source++
    this.#again.clear()
  }

  /** Takes note of a line, and says whether it is a copy of one in an earlier source. */
  isCopy(text: string): boolean {
    if (this.#bytes.length < 3 * text.length + WORD) {
      this.#words = new Int32Array(text.length + WORD)
      this.#bytes = Buffer.from(this.#words.buffer)
    }
    const words = this.#words
    const length = this.#bytes.write(text)
    this.#bytes.writeInt32LE(0, length)
    let [high, low] = this.#seeds
    for (let at = 0; at * WORD < length; at++) {
      const word = words[at] ?? 0
      high = Math.imul(high ^ word, 0x9e3779b1)
      high ^= high >>> 15
      low = Math.imul(low ^ word, 0x85ebca6b)
      low ^= low >>> 13
    }
    let holder = this.#claim(high, low)
    if (holder === this.#source) {
      const key = `${high} ${low}`
      const again = (this.#again.get(key) ?? 0) + 1
      this.#again.set(key, again)
      holder = this.#claim((high + Math.imul(again, 0x9e3779b1)) | 0, low)
    }
    return holder !== 0
  }

  /** Marks the hash as this source's, and gives the source that held it before. */
  #claim(high: number, low: number, source = this.#source): number {
    const table = this.#table
    const mask = table.length / SLOT - 1
    let at = (high & mask) * SLOT
    while (table[at + 2] !== 0 && (table[at] !== high || table[at + 1] !== low)) at = (at + SLOT) % table.length
    const holder = table[at + 2] ?? 0
    table[at] = high
    table[at + 1] = low
    table[at + 2] = source
    if (holder === 0 && ++this.#used > mask * 0.75) this.#grow()
    return holder
  }

  #grow(): void {
    const old = this.#table
    this.#table = new Int32Array(old.length * 2)
    this.#used = 0
    for (let at = 0; at < old.length; at += SLOT)
      if (old[at + 2] !== 0) this.#claim(old[at] ?? 0, old[at + 1] ?? 0, old[at + 2])
  }
}
