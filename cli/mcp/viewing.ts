import { clip, plural, shellWord } from '../../evidence/text.ts'
import { CASSETTE_DIR, cassettePath } from '../../replay/cassette/places.ts'
import { describeProblem } from '../../replay/cassette/reader.ts'
import { type ExchangeView, listCassettes, viewCassette } from '../../replay/display.ts'
import { EXIT, type FormatOptions, report } from './terminal.ts'

const WIDTH = 160

export function list(dir: string = CASSETTE_DIR, options: FormatOptions): void {
  const cassettes = listCassettes(dir)
  const lines = cassettes.map(
    ({ path, bytes, modified }) =>
      `${new Date(modified).toISOString()}  ${plural(bytes, 'byte').padStart(18)}  ${path}`,
  )
  report(options, { cassettes }, lines.length > 0 ? lines : [`There are no cassettes in ${dir}.`])
}

function linesOf({
  line,
  method,
  name,
  outcome,
  durationMs,
  params,
  answer,
  messages,
  messageCount,
}: ExchangeView): string[] {
  const detail = (mark: string, text: string): string => `        ${mark} ${clip(text, WIDTH)}`
  return [
    `${String(line).padStart(6)}  ${[method, name].filter(Boolean).join(' ')}: ${outcome}${durationMs === undefined ? '' : `, ${durationMs} ms`}`,
    ...(params === '{}' ? [] : [detail('>', params)]),
    ...messages.map(({ from, method: said = 'reply', body }) =>
      detail(from === 'client' ? '>' : '<', `${said} ${body}`),
    ),
    ...(messageCount > messages.length ? [detail('…', plural(messageCount - messages.length, 'more message'))] : []),
    ...(answer === undefined ? [] : [detail('=', answer)]),
  ]
}

export function show(name: string, options: FormatOptions & { offset: number; limit: number }): void {
  const view = viewCassette(cassettePath(name), options)
  const { path, created = 'an unknown time', command, url, total, offset, exchanges, problems, problemCount } = view
  const next = offset + exchanges.length
  report(options, view, [
    `${path}: ${plural(total, 'exchange')} with ${command?.map(shellWord).join(' ') ?? url ?? 'a server'}, from ${created}`,
    ...exchanges.flatMap(linesOf),
    ...(next < total ? [`For more, add --offset ${next}.`] : []),
    ...problems.map(problem => `It is ${describeProblem(problem)}.`),
    ...(problemCount > problems.length ? [`It has ${plural(problemCount - problems.length, 'more problem')}.`] : []),
  ])
  if (problemCount > 0) process.exitCode = EXIT.incomplete
}
