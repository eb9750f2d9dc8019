/** Finds out which isolation works here, by running Node under each and seeing what it can still reach. */
import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { dig } from '../../evidence/values.ts'
import { inScratchFolder } from '../../static/sources/programs.ts'
import { thisCopy } from '../launch.ts'
import type { Host } from './host.ts'
import type { IsolationName } from './plan.ts'
import { type Sandbox, SANDBOXES } from './sandboxes.ts'

const PERMISSIONS: IsolationName = 'node-permissions'
const TEST_MS = 20_000

export interface Isolation {
  sandbox?: Sandbox
  permissions: boolean
  /** Why each other kind is not in force. */
  unused: { name: string; why: string }[]
}

/** `needs` is what a sandbox owes beyond hiding files: a loopback that works, and perhaps no other interface. */
const SELF_TEST = `
  const [canary, needs] = process.argv.slice(1)
  const fail = why => (console.error(why), process.exit(1))
  try { require('fs').readFileSync(canary); fail('it leaves files outside readable') } catch {}
  if (needs === 'nothing') process.exit(0)
  if (needs === 'own-loopback' && Object.keys(require('os').networkInterfaces()).some(name => name !== 'lo')) fail('it leaves the network open')
  process.on('uncaughtException', () => fail('its loopback does not work'))
  const server = require('net').createServer(() => process.exit(0))
  server.listen(0, '127.0.0.1', () => require('net').connect(server.address().port, '127.0.0.1'))`

type Needs = 'nothing' | 'loopback' | 'own-loopback'

/** All that an isolation's own programs get. `ip` and `pivot_root` are often missing from a user's PATH. */
export const launchEnv = (): NodeJS.ProcessEnv => ({
  PATH: [process.env.PATH, '/usr/sbin', '/sbin', '/usr/bin', '/bin'].join(delimiter),
  SystemRoot: process.env.SystemRoot,
})

/** Node with its own libraries, DSH, and our bundles. */
function readableFor({ node, roots }: Host): string[] {
  const libraries = join(dirname(dirname(node)), 'lib')
  return [node, ...(existsSync(libraries) ? [realpathSync(libraries)] : []), ...roots, join(thisCopy, 'dist')]
}

export const inSandbox = (sandbox: Sandbox | undefined, host: Host, root: string): string[] => [
  ...(sandbox?.wrap({ readable: readableFor(host), writable: root }) ?? []),
  host.node,
]

/** Under a sandbox, files and children are its business, and the model only closes the ways round the probe. */
export function permissionFlags({ sandbox, permissions }: Isolation, host: Host, root: string): string[] {
  if (!permissions) return []
  const allow = (...names: string[]): string[] =>
    names.map(name => `--allow-${name}`).filter(flag => host.grants.includes(flag))
  // DSH does not boot without its addons, and the sink and the model are on loopback.
  const always = ['--permission', '--no-warnings', ...allow('addons', 'net')]
  if (sandbox)
    return [
      ...always,
      '--allow-fs-read=*',
      '--allow-fs-write=*',
      ...allow('child-process', 'worker', 'ffi', 'openssl-store'),
    ]
  const readable = [root, join(thisCopy, 'dist'), ...host.roots]
  return [...always, ...readable.map(path => `--allow-fs-read=${path}`), `--allow-fs-write=${root}`]
}

/** Why it does not work, if it does not. */
function faultOf([program = '', ...args]: string[], canary: string, needs: Needs): string | undefined {
  const { error, status, stderr } = spawnSync(program, [...args, '-e', SELF_TEST, canary, needs], {
    cwd: '/',
    env: launchEnv(),
    encoding: 'utf8',
    timeout: TEST_MS,
  })
  if (error) return dig(error, 'code') === 'ENOENT' ? 'it is not installed' : error.message
  return status === 0 ? undefined : stderr.trim().split('\n')[0] || `it ended with status ${status}`
}

export function findIsolation(host: Host, without: readonly string[]): Promise<Isolation> {
  return inScratchFolder(scratch => {
    const [canary, root] = ['canary', 'root'].map(name => join(realpathSync(scratch), name)) as [string, string]
    writeFileSync(canary, '')
    mkdirSync(root)
    const unused: Isolation['unused'] = []
    const works = (name: string, command: string[], needs: Needs): boolean => {
      const why = without.includes(name) ? 'you left it out' : faultOf(command, canary, needs)
      if (why !== undefined) unused.push({ name, why })
      return why === undefined
    }
    const sandbox = SANDBOXES.find(
      each =>
        each.platform === process.platform &&
        works(each.name, inSandbox(each, host, root), each.ownLoopback ? 'own-loopback' : 'loopback'),
    )
    const flags = permissionFlags({ permissions: true, unused }, host, root)
    return { sandbox, permissions: works(PERMISSIONS, [host.node, ...flags], 'nothing'), unused }
  })
}

/** Each kind that is in force, and what it keeps from the plugin. */
export function layersOf({ sandbox, permissions }: Isolation): { name: string; effect: string }[] {
  const effect = sandbox
    ? 'no raw bindings, inspector or WASI'
    : 'none of your files, no child processes or workers. This is no sandbox: code that is written for it can escape'
  return [
    ...(sandbox ? [{ name: sandbox.name, effect: sandbox.effect }] : []),
    ...(permissions ? [{ name: PERMISSIONS, effect }] : []),
  ]
}
