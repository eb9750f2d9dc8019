import { createHash } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { repositoryOf } from '../package/manifest.ts'
import { readArchive, readArchiveBytes } from './archive.ts'
import { inScratchFolder, runProgram } from './programs.ts'
import type { Tree } from './tree.ts'

/** The strongest digest that the registry lists, in the form `sha512-…`. */
function integrityOf(listing: unknown): string | undefined {
  const [integrity, shasum] = [dig(listing, 'dist', 'integrity'), dig(listing, 'dist', 'shasum')]
  const strong =
    typeof integrity === 'string'
      ? integrity
          .match(/sha(?:256|384|512)-\S+/g)
          ?.sort()
          .at(-1)
      : undefined
  return strong ?? (typeof shasum === 'string' ? `sha1-${Buffer.from(shasum, 'hex').toString('base64')}` : undefined)
}

/** Downloads one version's tarball, checks it against the registry's digest, and installs nothing. */
export function readFromRegistry(name: string, wanted: string, registry: string | undefined): Promise<Tree> {
  return inScratchFolder(async cwd => {
    const env = {
      ...process.env,
      npm_config_cache: join(cwd, 'cache'),
      ...(registry && { npm_config_registry: registry }),
    }
    const npm = (...args: string[]): string =>
      String(
        runProgram('npm', [...args, '--ignore-scripts', '--fetch-retries=0', '--no-update-notifier'], { cwd, env }),
      )
    const listing: unknown = [JSON.parse(npm('view', `${name}@${wanted}`, '--json') || 'null')].flat().at(-1)
    const version = dig(listing, 'version')
    if (typeof version !== 'string' || !/^[\w.+-]+$/.test(version))
      throw new UserError('The registry has no such version.')
    const integrity = integrityOf(listing)
    if (!integrity) throw new UserError('The registry lists no digest for it, so its tarball cannot be checked.')
    // Anything else, such as a git URL, would make npm build the package.
    if (!/^https?:\/\//.test(String(dig(listing, 'dist', 'tarball'))))
      throw new UserError('The registry lists no tarball for it.')
    npm('pack', `${name}@${version}`)
    const bytes = readArchiveBytes(join(cwd, readdirSync(cwd).find(file => file.endsWith('.tgz')) ?? ''))
    const algorithm = integrity.slice(0, integrity.indexOf('-'))
    if (`${algorithm}-${createHash(algorithm).update(bytes).digest('base64')}` !== integrity) {
      throw new UserError("Its tarball fails the registry's integrity check.")
    }
    const tree = await readArchive(bytes)
    tree.source = { kind: 'npm', revision: `${version} ${integrity}` }
    tree.listedRepository = repositoryOf(listing)
    return tree
  })
}
