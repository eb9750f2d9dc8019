import { rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { attempt, readText, realPathOf } from '../../evidence/disk.ts'
import { UserError } from '../../evidence/words.ts'

/** A hidden file beside the cassette, wherever links lead. */
export function besideCassette(path: string, suffix: string): string {
  const real = realPathOf(path)
  return join(dirname(real), `.${basename(real)}.${suffix}`)
}

/** Two writers would mix their lines, and a rewrite would drop a recorder's. Gives the function that unlocks. */
export function lockCassette(path: string): () => void {
  const lock = besideCassette(path, 'lock')
  const holder = Number(readText(lock))
  if (holder > 0) {
    if (attempt(() => process.kill(holder, 0)))
      throw new UserError(`Process ${holder} is writing ${path}. If that is not so, delete ${lock}.`)
    rmSync(lock, { force: true })
  }
  writeFileSync(lock, String(process.pid), { flag: 'wx' })
  const unlock = (): void => {
    process.off('exit', unlock)
    rmSync(lock, { force: true })
  }
  process.once('exit', unlock)
  return unlock
}
