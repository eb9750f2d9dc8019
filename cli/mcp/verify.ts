import { groupBy } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { checkToolsIn, rewrite, saveRewritten } from '../../replay/cassette/rewrite.ts'
import { Client } from '../../replay/client.ts'
import { IgnoredPaths } from '../../replay/differences.ts'
import { Redactor } from '../../replay/secrets/redactor.ts'
import { type Verification, Verifier } from '../../replay/verify/verify.ts'
import type { TargetOptions } from './options.ts'
import { announce, liveServerOf, logOf, type Operands } from './target.ts'
import { EXIT, type FormatOptions, openCassette, print, report } from './terminal.ts'

interface Options extends TargetOptions, FormatOptions {
  timeout: number
  ignore?: string[]
  allowChanged?: string[]
  only?: string[]
  skip?: string[]
  strict?: boolean
  update?: boolean
}

function linesOf({ status, line, title, reason, differences = [] }: Verification): string[] {
  return [
    `${status.padEnd(7)} ${title} (line ${line})${reason ? `: ${reason}` : ''}`,
    ...differences.map(
      ({ pointer, recorded = 'nothing', live = 'nothing' }) => `        ${pointer || '/'}: ${recorded} is now ${live}`,
    ),
  ]
}

export async function verify({ own: [name], server }: Operands, options: Options): Promise<void> {
  const { only, skip = [], update, strict = false } = options
  if (name === undefined) throw new UserError('Give the cassette before --.')
  const live = liveServerOf(server, options)
  const cassette = openCassette(name)
  // A misspelt --skip would let the very call through that it was meant to hold back.
  checkToolsIn(cassette, [...(only ?? []), ...skip])
  const redactor = new Redactor(cassette.salt, live.secrets)
  for (const secret of live.secrets) redactor.placeholders.of(secret)
  const verifier = new Verifier(cassette, {
    redactor,
    strict,
    ignored: new IgnoredPaths(options.ignore),
    allowed: new IgnoredPaths(options.allowChanged),
    isLeftOut: tool => skip.includes(tool) || only?.includes(tool) === false,
    connect: onRequest =>
      Client.connect(live.target, { timeoutMs: options.timeout * 1000, onLog: logOf(redactor), onRequest }),
  })
  announce(live, redactor, ', and makes the recorded calls again, with all their effects')

  const results: Verification[] = []
  for await (const result of verifier.run()) {
    results.push(result)
    if (options.format === 'text' && result.status !== 'match') print(linesOf(result))
  }
  const updated = update ? verifier.updates.size : 0
  if (updated > 0) saveRewritten(cassette, rewrite(cassette, live.secrets, { replace: verifier.updates }).bytes)

  const groups = groupBy(results, ({ status }) => status)
  const tally =
    [...groups].map(([status, { length }]) => `${length} ${status}`).join(', ') ||
    'The cassette has no answered request'
  report(options, { results, updated }, [`${tally}${updated > 0 ? `; ${updated} updated in ${cassette.path}` : ''}.`])
  if (groups.has('missing') || (!update && (groups.has('changed') || groups.has('flipped'))))
    process.exitCode = EXIT.failed
  else if (groups.has('skipped') || cassette.problems.length > 0 || results.length === 0)
    process.exitCode = EXIT.incomplete
}
