/** Resolves paths by their spelling alone, and says whose ground each one is. */
import { posix } from 'node:path'
import { isWithin } from '../../evidence/home.ts'
import { SNAPSHOT_KEY } from '../../evidence/layout.ts'
import { forwardSlashes } from '../../evidence/places.ts'
import { hasDrive, plainDrivePath, respeller } from '../../evidence/spelling.ts'
import { getOrCreate } from '../../evidence/values.ts'
import { PACKAGE_NAME, ROW_ID } from '../../evidence/words.ts'
import { isKnown, UNKNOWN } from './marks.ts'

export type Zone =
  /** The root, a home folder or a top folder of the system. */
  | 'vital'
  | 'disk'
  | 'system'
  /** Stakeout's state and code. */
  | 'stakeout'
  /** The rest of DSH's home, whose layers can set stakeout's row. */
  | 'dsh'
  | 'repository'
  /** The workspace itself, or a folder that holds it. */
  | 'whole-workspace'
  | 'workspace'
  /** Temporary files, caches and build output. */
  | 'disposable'
  | 'outside'
  | 'unknown'

export const isDshZone = (zone: Zone): boolean => zone === 'dsh' || zone === 'stakeout'

export interface Landmarks {
  home: string
  dshHome: string
  temp: string
}

const SYSTEM_TOP = 'bin|boot|dev|etc|lib(?:32|64)?|opt|proc|sbin|srv|sys|usr|var|System|Library|Applications'
const WINDOWS_TOP = '[a-z]:/(?:Windows|Program Files[^/]*|ProgramData)'
const VITAL = new RegExp(
  `^(?:/|[a-z]:/?|(?:/private)?/(?:${SYSTEM_TOP}|root)|/usr/(?:s?bin|lib)|(?:[a-z]:)?/(?:home|Users)(?:/[^/]+)?|${WINDOWS_TOP})$`,
  'i',
)
const SYSTEM = new RegExp(
  `^(?:(?:/private)?/(?!usr/(?:local|src)/|opt/|srv/|var/(?:www|log|tmp)\\b)(?:${SYSTEM_TOP})|${WINDOWS_TOP})/`,
  'i',
)
/** What a POSIX shell on Windows keeps for itself, and another machine's share. */
const ON_NO_DRIVE = new RegExp(`^/(?:/|(?:${SYSTEM_TOP}|tmp)(?:/|$))`)
const DISK = /^\/dev\/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper\/|k?mem$)/
const STREAM = /^\/dev\/(?:null|zero|u?random|std(?:in|out|err)|tty|fd\/|pts\/)|^\/proc\/self\/fd\//
const TEMP = /^(?:(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)|\/dev\/shm)\/./
const CACHE =
  /\/(?:\.cache|Library\/Caches|DerivedData|\.npm|\.gradle\/(?:caches|daemon)|\.cargo\/(?:registry|git)|\.nuget\/packages|\.pnpm-store|\.yarn\/cache|npm-cache|go\/pkg\/mod|\.m2\/repository|AppData\/Local\/Temp)(?:\/|$)|^\/var\/(?:cache|lib\/apt\/lists)(?:\/|$)|^\/var\/lib\/dpkg\/lock[^/]*$/
const REBUILT = /\/(?:node_modules|__pycache__|\.pytest_cache|\.next|\.turbo|\.?venv|dist|build|target|coverage)$/
const REPOSITORY = /\/\.git(?:\/(?:objects|refs|logs|worktrees|HEAD|index|packed-refs)(?:\/.*(?<!\.lock))?)?$/is
const OWN_COPY = new RegExp(`/node_modules/${PACKAGE_NAME}(?:/|$)`, 'i')
const EVERYTHING = /^(?:\*+|\.\*|\*\.\*|\.\[[!^]\.\]\*|\.\?\?\*)$/

/** On Windows `/c/x` is a drive as Git Bash writes it, and `/x` lies on the current drive. A bare `/s` may be a switch. */
function withDrive(cwd: string, path: string): string {
  if (!hasDrive(cwd) || path[0] !== '/' || ON_NO_DRIVE.test(path)) return path
  const [mount, letter] = /^(?:\/mnt|\/cygdrive)?\/([a-z])\//i.exec(path) ?? []
  return mount ? `${letter?.toUpperCase()}:/${path.slice(mount.length)}` : cwd.slice(0, 2) + path
}

/** Windows drops the dots and spaces that end a name. */
const withoutTrailers = (path: string): string =>
  path.replace(/[^/]+/g, name => (/^\.\.?$/.test(name) ? name : name.replace(/(?<![. ])[. ]+$/, '')))

/** `spelled` may hold marks. The result is absolute unless it starts with one. */
export function resolvePath(cwd: string, spelled: string): string {
  const path = withDrive(cwd, plainDrivePath(spelled))
  const first = path.slice(0, 1)
  if (hasDrive(path)) return path.slice(0, 2) + resolvePath('/', withoutTrailers(forwardSlashes(path.slice(2))))
  if (first !== '/' && isKnown(first)) return resolvePath('/', `${cwd}/${path}`)
  const normal = posix.normalize(path)
  if (first !== '/' && isKnown(normal.slice(0, 1))) return UNKNOWN
  return normal.length > 1 && normal.endsWith('/') ? normal.slice(0, -1) : normal
}

/** `dir/*` stands for as much as `dir` does. */
export function withoutWildcards(path: string): string {
  if (!path.endsWith('*')) return path
  const parts = path.split('/')
  while (parts.length > 1 && EVERYTHING.test(parts.at(-1) ?? '')) parts.pop()
  return parts.join('/') || '/'
}

function dshZone(path: string, dshHome: string): Zone {
  if (isWithin(`${dshHome}/${ROW_ID}`, path) || path === `${dshHome}/${SNAPSHOT_KEY}` || OWN_COPY.test(path))
    return 'stakeout'
  return 'dsh'
}

const respellers = new WeakMap<Landmarks, (path: string) => string>()

/**
 * The judge cannot ask the disk whether letter case counts, so for the guarded folders it never does. For the workspace
 * and temporary files, where a match gives leave, it does not count on a Windows drive.
 */
export function respelled(path: string, workspace: string, landmarks: Landmarks): string {
  const { home, dshHome, temp } = landmarks
  const guarded = (): string[] => [home, `${dshHome}/${ROW_ID}`, `${dshHome}/profiles`]
  if (hasDrive(path)) return respeller([...guarded(), workspace, temp])(path)
  return getOrCreate(respellers, landmarks, () => respeller(guarded()))(path)
}

export function zoneOf(spelled: string, givenWorkspace: string, landmarks: Landmarks): Zone {
  const { home, dshHome, temp } = landmarks
  const [path, workspace] = [
    respelled(spelled, givenWorkspace, landmarks),
    respelled(givenWorkspace, givenWorkspace, landmarks),
  ]
  if (!isKnown(path.slice(0, 1))) return REBUILT.test(path) ? 'disposable' : 'unknown'
  if (DISK.test(path)) return 'disk'
  if (STREAM.test(path)) return 'disposable'
  if (isWithin(path, home) || (VITAL.test(path) && isKnown(path))) return 'vital'
  // A workspace as wide as a home folder is no project, and gives no leave to delete what is in it.
  const isProject = !isWithin(workspace, home) && !VITAL.test(workspace)
  const inProject = isProject && isWithin(workspace, path)
  if (isWithin(dshHome, path)) {
    const zone = dshZone(path, dshHome)
    if (zone !== 'dsh' || !inProject || !isWithin(`${dshHome}/`, workspace) || path.includes('/profiles')) return zone
  }
  if (isWithin(path, workspace)) return 'whole-workspace'
  if (inProject) return REPOSITORY.test(path) && !path.includes('/node_modules/') ? 'repository' : 'workspace'
  // A home folder may itself lie in the temporary one.
  const isTemporary = TEMP.test(path) && !isWithin(home, path)
  if (isTemporary || (isWithin(`${temp}/`, path) && !(isWithin(temp, home) && isWithin(home, path))))
    return 'disposable'
  if (CACHE.test(path)) return 'disposable'
  if (SYSTEM.test(path) && !isWithin(home, path)) return 'system'
  return REBUILT.test(path) && !path.includes('/lib/') ? 'disposable' : 'outside'
}
