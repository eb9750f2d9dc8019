/** Finds the Node and the files that the user's `dsh` runs on, whatever launcher stands before them. */
import { realpathSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { isWithin } from '../../evidence/home.ts'
import { UserError } from '../../evidence/words.ts'
import { isSupportedNode } from '../../preload/process.ts'
import { dsh } from '../profiles/dsh.ts'
import { modulesIn } from '../profiles/parts.ts'
import { TRIAL_PROFILE } from './plan.ts'

export interface Host {
  node: string
  script: string
  /** The `--allow-` options that its Node has. */
  grants: string[]
  /** The folders that hold DSH and its packages. */
  roots: string[]
}

const MARK = 'stakeout-host '
const GRANTS = "[...process.allowedNodeEnvironmentFlags].filter(flag => flag.startsWith('--allow-'))"
const REPORTER = `console.log('${MARK}' + JSON.stringify([process.execPath, process.versions.node, process.argv[1], ...${GRANTS}]))`

/** Its outermost `node_modules`, where it lies in one. */
function installRootOf(path: string): string {
  const parts = path.split(sep)
  return parts.slice(0, parts.indexOf('node_modules') + 1).join(sep) || path
}

/** Also has DSH set up the trial's profile in `home`. No plugin is there yet. */
export function findHost(home: string): Host {
  const env = {
    ...process.env,
    DSH_HOME: home,
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(REPORTER)}`,
  }
  const printed = dsh(['--profile', TRIAL_PROFILE, '--dump-default-config'], { env })
  const line = printed.split('\n').findLast(each => each.startsWith(MARK))
  if (line === undefined) throw new UserError('A trial needs a dsh that runs on Node.')
  const [node = '', version = '', script = '', ...grants] = JSON.parse(line.slice(MARK.length)) as string[]
  if (!isSupportedNode(version))
    throw new UserError(`dsh runs on Node ${version}, which is too old for the probe. A trial needs 22.19 or later.`)

  const profiles = join(home, 'profiles')
  const packages = [
    dirname(dirname(realpathSync(script))),
    ...modulesIn(profiles).map(link => realpathSync(join(profiles, link))),
  ]
  const roots = [...new Set(packages.map(installRootOf))]
  return {
    node: realpathSync(node),
    script: realpathSync(script),
    grants,
    roots: roots.filter(root => !roots.some(other => other !== root && isWithin(other, root))),
  }
}
