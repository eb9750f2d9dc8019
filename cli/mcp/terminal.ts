/** All that the `mcp` commands print passes here, so that a server's text stays text. */
import { plural, printable, printableJson } from '../../evidence/text.ts'
import type { Source } from '../../replay/cassette/exchanges.ts'
import { cassettePath } from '../../replay/cassette/places.ts'
import { Cassette, describeProblem } from '../../replay/cassette/reader.ts'

export { EXIT } from '../scan-output.ts'

export interface FormatOptions {
  format: 'text' | 'json' | 'sarif'
}

const SHOWN_PROBLEMS = 10

export const say = (line: string): void => console.error(`stakeout: ${printable(line)}`)

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map(line => `${printable(line)}\n`).join(''))
}

export function report({ format }: FormatOptions, data: unknown, lines: readonly string[]): void {
  if (format === 'text') print(lines)
  else console.log(printableJson(data))
}

/** Reads a cassette, and says what is wrong with it. */
export function openCassette(name: string, onExchange?: Source['begin']): Cassette {
  const cassette = new Cassette(cassettePath(name), onExchange)
  const { path, problems } = cassette
  for (const problem of problems.slice(0, SHOWN_PROBLEMS)) say(`${path} is ${describeProblem(problem)}`)
  if (problems.length > SHOWN_PROBLEMS) say(`${path} has ${plural(problems.length - SHOWN_PROBLEMS, 'more problem')}`)
  return cassette
}
