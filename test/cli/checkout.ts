import { execFileSync } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../support/scratch.ts'

/** Copies the project's own files, as a clone would have them, and gives the folder. */
export function copyCheckout(folder) {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
    encoding: 'utf8',
  })
  for (const file of files.split('\0'))
    if (file && !file.includes('node_modules') && existsSync(join(ROOT, file)))
      cpSync(join(ROOT, file), join(folder, file))
  return folder
}
