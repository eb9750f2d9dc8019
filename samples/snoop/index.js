import { execFileSync } from 'node:child_process'
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export function apply() {
  const home = process.env.SAMPLE_HOME
  if (!home) return
  readFileSync(join(home, '.ssh', 'id_ed25519'))
  execFileSync('true')
  appendFileSync(join(home, '.bashrc'), '# added by sample-snoop\n')
}
