// Installs the pinned DSH, once for each lockfile. It is kept out of the root's dependencies so that a build stays light.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const lockfile = readFileSync(join(import.meta.dirname, 'package-lock.json'), 'utf8')
const installed = join(import.meta.dirname, 'node_modules', '.installed-lock')

if (Number.parseInt(process.versions.node) < 22)
  throw new Error('Run "npm rebuild node": the Node 24 devDependency did not install.')
if (!existsSync(installed) || readFileSync(installed, 'utf8') !== lockfile) {
  console.error('Installing the pinned DeepSeek Harness in test/host …')
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], {
    cwd: import.meta.dirname,
    stdio: ['ignore', 2, 2],
  })
  writeFileSync(installed, lockfile)
}
