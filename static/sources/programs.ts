/** Running git and npm, which bring the user's own registry, proxy and login settings with them. */
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { spawnSync } from 'cross-spawn'
import { UserError } from '../../evidence/words.ts'
import { LIMITS } from '../limits.ts'

const TIMEOUT_MS = 120_000

export async function inScratchFolder<T>(use: (folder: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'stakeout-scan-'))
  try {
    return await use(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

export function runProgram(
  program: 'git' | 'npm',
  args: string[],
  options: { cwd: string; env?: NodeJS.ProcessEnv; input?: string },
): Buffer {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    ...options,
    timeout: TIMEOUT_MS,
    maxBuffer: 2 * LIMITS.totalBytes,
  })
  if (status === 0) return stdout
  const code = (error as NodeJS.ErrnoException | undefined)?.code
  if (code === 'ENOENT') throw new UserError(`This kind of target needs ${program}, which is not on the PATH.`)
  if (code === 'ETIMEDOUT') throw new UserError(`${program} did not finish within ${TIMEOUT_MS / 1000} seconds.`)
  const lines = String(stderr)
    .split('\n')
    .filter(line => line.trim() && !line.startsWith('npm warn'))
  throw new UserError(`${program} could not fetch it: ${lines.slice(0, 2).join('; ') || code}`)
}
