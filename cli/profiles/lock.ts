import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { makePrivateDir } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return dig(error, 'code') === 'EPERM'
  }
}

/** Each claimant leaves a file and then looks for the others', so a killed one's claim is dropped without a race. */
export async function withLock<T>(folder: string, work: () => T | Promise<T>): Promise<T> {
  const claimOf = (pid: number): string => join(folder, `lock-${pid}`)
  makePrivateDir(folder)
  writeFileSync(claimOf(process.pid), '')
  try {
    for (const name of readdirSync(folder)) {
      const pid = Number(/^lock-(\d+)$/.exec(name)?.[1] ?? process.pid)
      if (pid === process.pid) continue
      if (isRunning(pid))
        throw new UserError(
          `Process ${pid} is working on this profile. If that is not stakeout, delete ${claimOf(pid)}.`,
        )
      rmSync(claimOf(pid), { force: true })
    }
    return await work()
  } finally {
    rmSync(claimOf(process.pid), { force: true })
  }
}
