import { plural, shellWord } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import { fixturePath, writeFixture } from '../../replay/cassette/export.ts'
import { prune as pruned, rewrite, saveRewritten, type SecretPlace } from '../../replay/cassette/rewrite.ts'
import { playedLines } from '../../replay/cassette/usage.ts'
import { knownSecrets } from '../../replay/secrets/known.ts'
import type { SecretOptions } from './options.ts'
import { EXIT, type FormatOptions, openCassette, print, report, say } from './terminal.ts'

const SHOWN_SECRETS = 50
const REMINDER = [
  'Redaction finds secrets by their shape, their name or a known value. It cannot prove that none is left, and it leaves',
  'names, paths, file contents and customer data as they are. A weak password can be guessed from its placeholder.',
  'Read the fixture before you commit it.',
]

const placesOf = (secrets: SecretPlace[]): string[] =>
  secrets
    .slice(0, SHOWN_SECRETS)
    .map(({ line, pointers }) => `a secret on line ${line}${pointers.length > 0 ? `, at ${pointers.join(', ')}` : ''}`)

export function redact(name: string, options: SecretOptions & FormatOptions & { scan?: boolean }): void {
  const cassette = openCassette(name)
  const { bytes, secrets } = rewrite(cassette, knownSecrets(options.secretEnv))
  const written = !options.scan && secrets.length > 0
  if (written) saveRewritten(cassette, bytes)
  const lines = plural(secrets.length, 'line')
  const outcome = secrets.length === 0 ? 'Found no secret' : written ? `Redacted ${lines}` : `Found secrets on ${lines}`
  report(options, { secrets, written }, [...placesOf(secrets), `${outcome} in ${cassette.path}.`])
  if (options.scan && secrets.length > 0) process.exitCode = EXIT.failed
}

interface PruneOptions extends SecretOptions {
  tool?: string[]
  unplayed?: string
  damaged?: boolean
  dryRun?: boolean
}

export function prune(name: string, { tool: tools, unplayed, damaged, dryRun, secretEnv }: PruneOptions): void {
  if (!tools && unplayed === undefined && !damaged)
    throw new UserError('Say what to drop: --tool, --unplayed or --damaged.')
  const cassette = openCassette(name)
  const played = unplayed === undefined ? undefined : playedLines(unplayed, cassette)
  const { bytes, dropped } = pruned(cassette, knownSecrets(secretEnv), { tools, played, damaged })
  if (!dryRun) saveRewritten(cassette, bytes)
  const lines = damaged ? ` and ${plural(cassette.unreadable.length, 'damaged line')}` : ''
  print([`${dryRun ? 'Would drop' : 'Dropped'} ${plural(dropped, 'recording')}${lines} from ${cassette.path}.`])
}

export function exportFixture(
  name: string,
  destination: string,
  { root, secretEnv }: SecretOptions & { root: string },
): void {
  const path = fixturePath(root, destination)
  const cassette = openCassette(name)
  const { bytes, secrets } = rewrite(cassette, knownSecrets(secretEnv))
  const mend = secrets.length > 0 ? 'redact' : cassette.problems.length > 0 ? 'prune --damaged' : undefined
  if (mend) {
    placesOf(secrets).forEach(say)
    say(`nothing was exported. First run "stakeout mcp ${mend} ${shellWord(name)}".`)
    process.exitCode = EXIT.failed
    return
  }
  writeFixture(path, bytes)
  print([`Exported ${path}. The scan found no secret.`, ...REMINDER])
}
