/** Turns offsets into lines and snippets, and tells a package's own code from libraries bundled into it. */
import { redact, REDACTED } from '../../evidence/secrets/redact.ts'
import { clip } from '../../evidence/text.ts'
import { getOrCreate } from '../../evidence/values.ts'
import type { Site } from '../code/facts.ts'
import { shown } from '../code/origins.ts'
import type { Files } from '../package/files.ts'
import { packageOf } from '../package/manifest.ts'

const SNIPPET_LENGTH = 160
const BEFORE_MATCH = 60
/** Read around a snippet, so that a secret which the snippet cuts through is still seen whole. */
const MARGIN = 600
/** The comment that esbuild, rolldown and webpack put before each module of a bundle. */
const MODULE_MARK = /^[ \t]*(?:\/\/#region |\/\/ (?=\S+\.[cm]?[jt]sx?\r?$)|\/\*\*\*\/ ")(\S+)|^[ \t]*\/\/#endregion/gm
const VENDORED = /(?:^|\/)(?:vendor|third[_-]party|node_modules)\/((?:@[^/]+\/)?[^/]+)/
const OPAQUE_RUN = /[A-Za-z\d+_=-]{24,}/g

/** Text from a package, fit to be stored: short, and with no secret in it. */
export const safeText = (text: string, length = 300): string => clip(redact(shown(text.slice(0, 4 * MARGIN))), length)

/** The index of the last of these rising numbers that is at most `value`. */
function lastAtMost(numbers: readonly number[], value: number): number {
  let [low, high] = [-1, numbers.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if ((numbers[middle] as number) <= value) low = middle
    else high = middle - 1
  }
  return low
}

export class Locator {
  readonly #files: Files
  readonly #lineStarts = new Map<string, number[]>()
  readonly #regions = new Map<string, { starts: number[]; libraries: (string | undefined)[] }>()

  constructor(files: Files) {
    this.#files = files
  }

  #text(file: string): string {
    return this.#files.text(file) ?? ''
  }

  #lines(file: string): number[] {
    return getOrCreate(this.#lineStarts, file, () => {
      const text = this.#text(file)
      const starts = [0]
      for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1)
      return starts
    })
  }

  place({ file, offset }: Site): { file: string; line: number } {
    return { file: safeText(file), line: offset ? lastAtMost(this.#lines(file), offset) + 1 : 1 }
  }

  /** The line around a site. Besides known secrets, any long run of letters and digits is masked. */
  snippet({ file, offset }: Site, holdsSecret: boolean): string {
    const text = this.#text(file)
    const starts = this.#lines(file)
    const line = lastAtMost(starts, offset)
    const lineStart = starts[line] ?? 0
    const from = Math.max(lineStart, offset - MARGIN)
    const mask = (part: string): string =>
      redact(part)
        .replace(OPAQUE_RUN, run => (/\d/.test(run) ? REDACTED : run))
        .replace(/(["'`])(?:[a-z]{3,8} ){11,23}[a-z]{3,8}\1/g, REDACTED)
    // A secret may be of a shape that no mask knows, so nothing from its start on is shown, nor any number before it.
    if (holdsSecret)
      return (
        mask(text.slice(from, offset))
          .replace(/[\w+/-]*\d[\w+/-]*/g, '…')
          .trimStart()
          .slice(-BEFORE_MATCH)
          .toWellFormed() + REDACTED
      )
    const whole = mask(text.slice(from, Math.min(starts[line + 1] ?? text.length, offset + MARGIN)))
    const skipped =
      offset - lineStart > SNIPPET_LENGTH ? Math.max(0, mask(text.slice(from, offset)).length - BEFORE_MATCH) : 0
    return clip((skipped ? '…' : '') + whole.slice(skipped).replace(/\s+/g, ' ').trim().toWellFormed(), SNIPPET_LENGTH)
  }

  #regionsOf(file: string): { starts: number[]; libraries: (string | undefined)[] } {
    return getOrCreate(this.#regions, file, () => {
      const marks = [...this.#text(file).matchAll(MODULE_MARK)]
      const libraryOf = (path = ''): string | undefined =>
        path.includes('node_modules/')
          ? packageOf(path.slice(path.lastIndexOf('node_modules/') + 'node_modules/'.length))
          : undefined
      return { starts: marks.map(({ index }) => index), libraries: marks.map(([, path]) => libraryOf(path)) }
    })
  }

  /** The library that the code at a site says it is from. That is only a claim, so it never excuses proof of harm. */
  library({ file, offset }: Site): string | undefined {
    const { starts, libraries } = this.#regionsOf(file)
    const name = libraries[lastAtMost(starts, offset)] ?? VENDORED.exec(file)?.[1]
    return name && safeText(name, 80)
  }

  isGenerated(file: string): boolean {
    return (
      /\.min\.|(?:^|\/)dist\//.test(file) ||
      this.#regionsOf(file).starts.length > 2 ||
      this.#text(file).length > 500 * this.#lines(file).length
    )
  }
}
