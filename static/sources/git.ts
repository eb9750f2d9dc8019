import { UserError } from '../../evidence/words.ts'
import { inScratchFolder, runProgram } from './programs.ts'
import { isExecutable, Tree } from './tree.ts'

const LINK_MODE = '120000'

/** Fetches one commit and reads its objects. With no checkout, no hook, filter or submodule can run. */
export function readFromGit(url: string, ref: string): Promise<Tree> {
  if (!/^\w[\w./@+-]*$/.test(ref)) throw new UserError('The ref must be a branch, a tag or a full commit hash.')
  return inScratchFolder(cwd => {
    const env = {
      ...process.env,
      GIT_DIR: cwd,
      GIT_WORK_TREE: undefined,
      GIT_TERMINAL_PROMPT: '0',
      GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
    }
    const git = (args: string[], input?: string): Buffer => runProgram('git', args, { cwd, env, input })
    git(['init', '--quiet', '--bare', '--template='])
    git(['fetch', '--quiet', '--depth=1', '--no-tags', '--no-recurse-submodules', '--', url, ref])
    const commit = String(git(['rev-parse', '--verify', 'FETCH_HEAD^{commit}'])).trim()
    const tree = new Tree({ kind: 'git', revision: commit })

    const blobs: { mode: string; hash: string; size: number; path: string }[] = []
    const listing = String(git(['ls-tree', '-r', '-l', '-z', commit]))
    for (const [, mode = '', type, hash = '', size, path = ''] of listing.matchAll(
      /(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)\0/g,
    )) {
      tree.admit(path, Number(size) || 0)
      if (type === 'blob') blobs.push({ mode, hash, size: Number(size), path })
      else tree.links.set(path, '..')
    }
    const contents = git(['cat-file', '--batch'], blobs.map(({ hash }) => `${hash}\n`).join(''))
    let at = 0
    for (const { mode, size, path } of blobs) {
      const start = contents.indexOf('\n', at) + 1
      const content = contents.subarray(start, start + size)
      at = start + size + 1
      if (mode === LINK_MODE) tree.addLink(path, String(content))
      else tree.files.set(path, { size, executable: isExecutable(Number.parseInt(mode, 8)), read: () => content })
    }
    return tree
  })
}
