import { existsSync } from 'node:fs'
import { UserError } from '../../evidence/words.ts'
import { readArchive, readArchiveBytes } from './archive.ts'
import { readFolder } from './folder.ts'
import { readFromGit } from './git.ts'
import { readFromRegistry } from './registry.ts'
import { locate, type ScanRequest } from './target.ts'
import type { Tree } from './tree.ts'

export async function openTarget(request: ScanRequest): Promise<Tree> {
  const location = locate(request)
  switch (location.kind) {
    case 'folder':
      if (!existsSync(location.path)) throw new UserError('It is listed in the profile, but not installed.')
      return readFolder(location.path, location.bounds)
    case 'tarball':
      return Object.assign(await readArchive(readArchiveBytes(location.path)), location.origin)
    case 'npm':
      return readFromRegistry(location.name, location.version, request.registry)
    case 'git': {
      const tree = await readFromGit(location.url, location.ref)
      return location.folder === undefined ? tree : tree.below(location.folder)
    }
  }
}
