/** Running the user's `dsh`, which is a batch file on Windows. */
import { spawnSync } from 'cross-spawn'
import { redact } from '../../evidence/secrets/redact.ts'
import { printable } from '../../evidence/text.ts'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024

/** Gives its standard output. @throws UserError, after showing all that it printed. */
export function dsh(args: string[], options: { env?: NodeJS.ProcessEnv } = {}): string {
  const { error, status, signal, stdout, stderr } = spawnSync('dsh', args, {
    ...options,
    encoding: 'utf8',
    maxBuffer: MAX_OUTPUT_BYTES,
  })
  if (error)
    throw dig(error, 'code') === 'ENOENT' ? new UserError('dsh is not on PATH. Install DeepSeek Harness first.') : error
  if (status === 0) return stdout
  // pnpm quotes packages' own text.
  console.error(redact(`${stdout}${stderr}`).trim().split(/\r?\n/).map(printable).join('\n'))
  throw new UserError(`"dsh ${redact(args.join(' '))}" failed with ${signal ?? `status ${status}`}.`)
}
