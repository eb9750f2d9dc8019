import { lstatSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { isWithin } from '../../evidence/home.ts'
import { UserError } from '../../evidence/words.ts'

/**
 * Where a fixture would go. A relative destination starts at the root, unless it spells the root out.
 * @throws UserError if that is taken, outside the root, or behind a link at or below the root.
 */
export function fixturePath(root: string, destination: string, cwd: string = process.cwd()): string {
  const base = resolve(cwd, root)
  const asTyped = resolve(cwd, destination)
  const path = isWithin(base, asTyped) ? asTyped : resolve(base, destination)
  if (!isWithin(base, path) || path === base)
    throw new UserError(`${destination} is not a file inside the fixture root ${root}. Choose the root with --root.`)
  // A checkout can hold links too, so the way down from the project's folder is checked as well.
  let at = isWithin(cwd, base) ? cwd : dirname(base)
  for (const name of relative(at, path).split(sep)) {
    const stats = lstatSync((at = join(at, name)), { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) throw new UserError(`${at} is a link, which could lead out of the fixture root.`)
    if (stats && at === path) throw new UserError(`${path} exists, and a fixture is never overwritten.`)
  }
  return path
}

export function writeFixture(path: string, bytes: Buffer): void {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, bytes, { flag: 'wx' })
}
