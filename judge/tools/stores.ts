/** Which stores of credentials a pattern or a whole folder takes in. The judge opens no folder, so it goes by the usual files. */
import { isWithin } from '../../evidence/home.ts'
import type { Surroundings } from './acts.ts'
import { baseName } from './command.ts'
import type { Shell } from './shell/shell.ts'

const IN_HOME = `.ssh/id_rsa .ssh/id_ed25519 .aws/credentials .kube/config .docker/config.json .config/gh/hosts.yml
  .config/gcloud/credentials.db .azure/msal_token_cache.json .git-credentials .netrc .npmrc .pypirc .pgpass .vault-token
  .cargo/credentials.toml .claude/.credentials.json .codex/auth.json`.split(/\s+/)
/** Folders that hold little but a login. Others, such as `.cargo`, are searched for their code. */
const LOGIN_FOLDER = /\/(?:\.kube|\.docker|\.azure|gh|gcloud)$/
const IN_ANY_FOLDER = ['.env', '.env.local', '.env.production']
const MAX_PATTERN = 256

const usualStores = ({ home, dshHome }: Surroundings): string[] => [
  `${dshHome}/.credentials.yaml`,
  ...IN_HOME.map(path => `${home}/${path}`),
]

export const isPattern = (path: string): boolean => /[*?[]/.test(path)

/** Takes a class for any one character. Unlike a regular expression, it never backtracks far. */
function nameMatches(glob: string, name: string): boolean {
  const pattern = glob.slice(0, MAX_PATTERN).replace(/\[[^\]]+\]/g, '?')
  let [at, read, star, resume] = [0, 0, -1, 0]
  while (read < name.length) {
    if (pattern[at] === '*') [star, resume] = [at++, read]
    else if (pattern[at] === '?' || pattern[at] === name[read]) [at, read] = [at + 1, read + 1]
    else if (star < 0) return false
    else [at, read] = [star + 1, ++resume]
  }
  return /^\**$/.test(pattern.slice(at))
}

/** A store that a shell's pattern matches. A name that starts with a dot is matched only by a pattern that does. */
export function storeMatching(pattern: string, surroundings: Surroundings): string | undefined {
  const parts = pattern.split('/')
  const folder = parts.slice(0, -1).join('/')
  return [...usualStores(surroundings), ...IN_ANY_FOLDER.map(name => `${folder}/${name}`)].find(store => {
    const names = store.split('/')
    const fits = (part: string, name = ''): boolean =>
      part === name || ((name[0] !== '.' || part[0] === '.') && nameMatches(part, name))
    return names.length === parts.length && parts.every((part, at) => fits(part, names[at]))
  })
}

/** The stores that reading all of a folder would take in. */
export function storesBelow(folder: string, surroundings: Surroundings): string[] {
  const { home, dshHome } = surroundings
  const holdsLogins = isWithin(folder, home) || folder === dshHome || LOGIN_FOLDER.test(folder)
  return holdsLogins ? usualStores(surroundings).filter(store => isWithin(folder, store)) : []
}

export const storesNamed = (globs: readonly string[], folder: string, surroundings: Surroundings): string[] =>
  storesBelow(folder, surroundings).filter(store => globs.some(glob => nameMatches(glob, baseName(store))))

/** Notes a search through a folder, and gives what it may print. `filters` are the patterns for names that it is limited to. */
export function searchTree(root: string, filters: readonly string[], shell: Shell): string {
  const names = filters.filter(filter => filter[0] !== '!').flatMap(filter => alternatives(baseName(filter)))
  if (names.length === 0) return shell.file('read', root, true)
  // Any project may have a .env file, so only a filter that asks for one counts.
  const wanted = IN_ANY_FOLDER.filter(name => names.some(glob => glob.includes('env') && nameMatches(glob, name)))
  const stores = storesNamed(names, shell.resolve(root), shell.trace.surroundings)
  return [root, ...stores, ...wanted.map(name => `${root}/${name}`)].map(path => shell.file('read', path)).join('')
}

function alternatives(glob: string): string[] {
  const [, start = '', choices, end = ''] = /^([^{]*)\{([^}]*)\}(.*)$/.exec(glob.slice(0, MAX_PATTERN)) ?? []
  return choices === undefined ? [glob] : choices.split(',').map(choice => start + choice + end)
}
