import { type Form, MAX_PROOF } from './forms.ts'

export interface Match<T> {
  secret: T
  encoding: string
  start: number
  end: number
  /** The whole form is there, not only a fragment. */
  whole: boolean
}

interface Pattern<T> extends Form {
  secret: T
}

const WINDOW = 8
/** A run this long holds a whole window at one of the sampled positions, wherever it starts. */
const MIN_SAMPLED = 2 * WINDOW - 1
/** A fragment of few different bytes, such as padding, proves nothing. */
const MIN_VARIETY = 6
const SLICE = 64 * 1024
const NONE: readonly never[] = Object.freeze([])

const scratch = Buffer.allocUnsafeSlow(MAX_PROOF + SLICE)
const scratchView = new DataView(scratch.buffer)

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)

function hashAt(view: DataView, at: number): number {
  const mixed = Math.imul(view.getInt32(at, true), 0x85ebca6b)
  const hash = Math.imul(mixed ^ (mixed >>> 15) ^ view.getInt32(at + 4, true), 0x9e3779b1)
  return hash ^ (hash >>> 16)
}

/** Two bits of a filter word. */
const bitsOf = (hash: number): number => (1 << hash) | (1 << (hash >>> 5))

/** The end of what a stream has carried so far, so that a secret split between two writes is still found. */
export class StreamTail {
  /** As Latin-1 text, which is many times cheaper to make than a buffer. */
  text = ''
}

/**
 * Finds known values, or long enough fragments of them, in bytes.
 *
 * Every 8-byte window of every form is hashed into a bit filter. The search hashes one window in each 8 bytes of input,
 * and compares bytes only where the filter and then the full hash agree, so its cost hardly depends on how many secrets
 * there are.
 */
export class Matcher<T> {
  readonly #patterns: Pattern<T>[] = []
  readonly #short: Pattern<T>[] = []
  /** A word of the filter and a bucket share an index: the hash's top bits, left after this shift. */
  #shift = 23
  #filter = new Int32Array(1 << 9)
  #buckets = new Int32Array(1 << 9)
  /** Four numbers for each window: its hash, its pattern, its offset there, and the next window in its bucket. */
  #windows = new Int32Array(4 << 10)
  #used = 4

  add(secret: T, forms: readonly Form[]): void {
    for (const form of forms) {
      if (form.proof < MIN_SAMPLED) this.#short.push({ ...form, secret })
      else this.#index(this.#patterns.push({ ...form, secret }) - 1, form.bytes)
    }
  }

  #index(pattern: number, bytes: Uint8Array): void {
    const view = viewOf(bytes)
    for (let offset = 0; offset + WINDOW <= bytes.length; offset++) {
      if (this.#used === this.#windows.length) this.#grow()
      this.#windows[this.#used] = hashAt(view, offset)
      this.#windows[this.#used + 1] = pattern
      this.#windows[this.#used + 2] = offset
      this.#link(this.#used)
      this.#used += 4
    }
  }

  #link(entry: number): void {
    const hash = this.#windows[entry]!
    const slot = hash >>> this.#shift
    this.#filter[slot]! |= bitsOf(hash)
    this.#windows[entry + 3] = this.#buckets[slot]!
    this.#buckets[slot] = entry
  }

  /** The filter keeps a word for every window or two, and no more, so that it stays in the processor's cache. */
  #grow(): void {
    const windows = new Int32Array(2 * this.#windows.length)
    windows.set(this.#windows)
    this.#windows = windows
    this.#shift--
    this.#filter = new Int32Array(2 * this.#filter.length)
    this.#buckets = new Int32Array(this.#filter.length)
    for (let entry = 4; entry < this.#used; entry += 4) this.#link(entry)
  }

  /** Every match in `bytes`, with its position. */
  find(bytes: Buffer): readonly Match<T>[] {
    return this.#search(bytes, viewOf(bytes), bytes.length)
  }

  /** The secrets in one more piece of a stream, one match for each. Holds on to none of the data. */
  feed(data: Uint8Array | string, tail?: StreamTail): readonly Match<T>[] {
    let found: readonly Match<T>[] = NONE
    let kept = tail?.text ? scratch.write(tail.text, 'latin1') : 0
    // A string's characters take up to three bytes each.
    const step = typeof data === 'string' ? SLICE >> 2 : SLICE
    let length = kept
    for (let at = 0; at < data.length; at += step) {
      if (at > 0) {
        kept = Math.min(length, MAX_PROOF)
        scratch.copyWithin(0, length - kept, length)
      }
      if (typeof data === 'string')
        length = kept + scratch.write(data.length > step ? data.slice(at, at + step) : data, kept)
      else {
        scratch.set(data.length > step ? data.subarray(at, at + step) : data, kept)
        length = kept + Math.min(step, data.length - at)
      }
      for (const match of this.#search(scratch, scratchView, length)) {
        if (match.end > kept && !found.some(({ secret }) => secret === match.secret)) found = [...found, match]
      }
    }
    if (tail) tail.text = scratch.toString('latin1', Math.max(0, length - MAX_PROOF), length)
    return found
  }

  #search(bytes: Buffer, view: DataView, length: number): readonly Match<T>[] {
    let matches: Match<T>[] | undefined
    const filter = this.#filter
    const shift = this.#shift
    for (let at = 0; at + WINDOW <= length; at += WINDOW) {
      const hash = hashAt(view, at)
      const bits = bitsOf(hash)
      if ((filter[hash >>> shift]! & bits) === bits) matches = this.#extend(bytes, length, at, hash, matches)
    }
    for (const { bytes: needle, secret, encoding } of this.#short) {
      const haystack = bytes.subarray(0, length)
      for (let start = haystack.indexOf(needle); start >= 0; start = haystack.indexOf(needle, start + needle.length)) {
        ;(matches ??= []).push({ secret, encoding, start, end: start + needle.length, whole: true })
      }
    }
    return matches ? withoutShadows(matches) : NONE
  }

  /** Grows each window with this hash to both sides, and keeps the runs that are long enough. */
  #extend(bytes: Buffer, length: number, at: number, hash: number, matches?: Match<T>[]): Match<T>[] | undefined {
    const windows = this.#windows
    for (let entry = this.#buckets[hash >>> this.#shift]!; entry !== 0; entry = windows[entry + 3]!) {
      if (windows[entry] !== hash) continue
      const { bytes: pattern, proof, secret, encoding } = this.#patterns[windows[entry + 1]!]!
      const shift = at - windows[entry + 2]!
      let start = at
      const first = Math.max(0, shift, at - WINDOW)
      while (start > first && bytes[start - 1] === pattern[start - 1 - shift]) start--
      // The run also holds the window sampled before this one, and was measured from there.
      if (start === at - WINDOW) continue
      let end = at
      const last = Math.min(length, shift + pattern.length)
      while (end < last && bytes[end] === pattern[end - shift]) end++
      if (end - start < proof) continue
      const whole = end - start === pattern.length
      if (whole || new Set(bytes.subarray(start, end)).size >= MIN_VARIETY)
        (matches ??= []).push({ secret, encoding, start, end, whole })
    }
    return matches
  }
}

/** Drops matches that lie inside a whole one: two secrets with a stretch in common must not be taken for each other. */
function withoutShadows<T>(matches: Match<T>[]): Match<T>[] {
  let coveredTo = 0
  // Later patterns are met first, and of two equal runs the earlier pattern has the plainer name.
  return matches
    .reverse()
    .sort((a, b) => a.start - b.start || b.end - a.end || Number(b.whole) - Number(a.whole))
    .filter(({ end, whole }) => {
      if (end <= coveredTo) return false
      if (whole) coveredTo = end
      return true
    })
}
