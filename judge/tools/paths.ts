/** Resolves paths by their spelling alone, and says whose ground each one is. */
import { posix } from 'node:path'
import { isWithin } from '../../evidence/home.ts'
import { forwardSlashes } from '../../evidence/places.ts'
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

export interface Landmarks {
  home: string
  dshHome: string
  temp: string
}

const DRIVE = /^[a-z]:(?:[/\\]|$)/i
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
const DISK = /^\/dev\/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper\/|k?mem$)/
const STREAM = /^\/dev\/(?:null|zero|u?random|std(?:in|out|err)|tty|fd\/|pts\/)|^\/proc\/self\/fd\//
const TEMP = /^(?:(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)|\/dev\/shm)\/./
const CACHE =
  /\/(?:\.cache|Library\/Caches|DerivedData|\.npm|\.gradle\/caches|\.m2\/repository|AppData\/Local\/Temp)(?:\/|$)|^\/var\/(?:cache|lib\/apt\/lists)(?:\/|$)/
const REBUILT = /\/(?:node_modules|__pycache__|\.pytest_cache|\.next|\.turbo|\.?venv|dist|build|target|coverage)$/
const REPOSITORY = /\/\.git(?:\/(?:objects|refs|logs|HEAD|index|packed-refs)(?:\/.*(?<!\.lock))?)?$/s
const EVERYTHING = /^(?:\*+|\.\*|\*\.\*|\.\[[!^]\.\]\*|\.\?\?\*)$/

/** `path` may hold marks. The result is absolute unless it starts with one. */
export function resolvePath(cwd: string, path: string): string {
  const first = path.slice(0, 1)
  if (DRIVE.test(path)) return `${first.toUpperCase()}:${resolvePath('/', forwardSlashes(path.slice(2)))}`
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
  if (isWithin(`${dshHome}/${ROW_ID}`, path) || `${path}/`.includes(`/node_modules/${PACKAGE_NAME}/`)) return 'stakeout'
  return 'dsh'
}

export function zoneOf(path: string, workspace: string, { home, dshHome, temp }: Landmarks): Zone {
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
