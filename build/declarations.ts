/**
 * Leaves in `dist/types` only the declarations that the library's entry reaches, and makes them stand alone. Our types
 * are inferred from zod's schemas, and users do not get zod, so the declarations of zod that they name come along.
 */
import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { isWithin } from '../evidence/home.ts'

const root = dirname(import.meta.dirname)
const types = join(root, 'dist', 'types')
const zod = realpathSync(join(root, 'node_modules', 'zod'))
const vendored = join(types, 'zod')

const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')
const flags = ['--ignoreConfig', '--listFilesOnly', '--module', 'nodenext']
const reached = execFileSync(process.execPath, [tsc, ...flags, join(types, 'plugin', 'api.d.ts')], { encoding: 'utf8' })
  .trim()
  .split(/\r?\n/)
  .map(path => join(path))

const files = reached.flatMap(path => {
  const target = isWithin(zod, path) ? join(vendored, relative(zod, path)) : path
  return isWithin(types, target) ? { target, text: readFileSync(path, 'utf8') } : []
})

rmSync(types, { recursive: true })
for (const { target, text } of files) {
  const mini = relative(dirname(target), join(vendored, 'mini', 'index.cjs')).replaceAll(sep, '/')
  mkdirSync(dirname(target), { recursive: true })
  writeFileSync(target, text.replace(/(?<=['"])zod\/mini(?=['"])/g, `./${mini}`))
}
