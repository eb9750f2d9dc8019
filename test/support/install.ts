// Installs the folders named on the command line, once for each lockfile. What only tests and benchmarks need is kept out
// of the root's dependencies, so that a build from a git URL stays light.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

for (const folder of process.argv.slice(2)) {
  const lockfile = readFileSync(join(folder, 'package-lock.json'), 'utf8')
  const installed = join(folder, 'node_modules', '.installed-lock')
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lockfile) continue
  console.error(`Installing the pinned packages of ${folder} …`)
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd: folder, stdio: ['ignore', 2, 2] })
  writeFileSync(installed, lockfile)
}
