// What the tests of trials, snapshots and installs share.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import http from 'node:http'
import { basename, dirname, join } from 'node:path'
import { Dsh } from './dsh.ts'
import { CLI } from './scratch.ts'
import { listen } from './servers.ts'

const works = (program, args) => spawnSync(program, [...args.split(' '), 'true']).status === 0
export const NO_BUBBLEWRAP = !works('bwrap', '--unshare-all --ro-bind / /') && 'bubblewrap does not run here'
export const NO_UNSHARE = !works('unshare', '-Urnmpf --mount-proc') && 'user namespaces are not allowed here'

export const tarballOf = (dir, path = `${dir}.tgz`) => (
  execFileSync('tar', ['-czf', path, '-C', dirname(dir), basename(dir)]),
  path
)

/** Every entry below a folder with its bytes and mode, to tell that nothing changed. */
export function fingerprint(dir) {
  return Object.fromEntries(
    readdirSync(dir, { recursive: true, encoding: 'utf8' }).flatMap(name => {
      const path = join(dir, name)
      const stats = lstatSync(path)
      if (stats.isDirectory()) return []
      const content = stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path)
      return [[name, `${stats.mode} ${createHash('sha1').update(content).digest('hex')}`]]
    }),
  )
}

/** An npm registry on loopback that serves these package folders. */
export async function registryOf(...dirs) {
  const packages = dirs.map(dir => ({
    manifest: JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')),
    bytes: readFileSync(tarballOf(dir)),
  }))
  const downloads = []
  const server = http.createServer(({ url }, response) => {
    const [, name, file] = url.split('/')
    const found = packages.find(({ manifest }) => manifest.name === name)
    if (!found) return response.writeHead(404).end('{}')
    const { manifest, bytes } = found
    if (file) return (downloads.push(name), response.end(bytes))
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`
    const versions = { [manifest.version]: { ...manifest, dist: { integrity, tarball: `${address}/${name}/-/p.tgz` } } }
    const time = { [manifest.version]: '2020-01-01T00:00:00Z' }
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ name, 'dist-tags': { latest: manifest.version }, versions, time }))
  })
  const address = `http://127.0.0.1:${await listen(server)}`
  return { address, downloads, env: { pnpm_config_offline: 'false' } }
}

export class Operator extends Dsh {
  cli = CLI

  /** A command on this user's profile. */
  on(args, env?) {
    return this.stakeout([...args, '--profile', this.profile], env)
  }

  async must(args, env?) {
    const { code, stdout, stderr } = await this.on(args, env)
    assert.equal(code, 0, stdout + stderr)
    return stdout
  }

  async plugins(...args) {
    const { code, stdout, stderr } = await this.exec('dsh', ['plugin', '--profile', this.profile, ...args])
    assert.equal(code, 0, stdout + stderr)
  }

  async snapshots() {
    return JSON.parse(await this.must(['profile', 'list', '--format', 'json'])).snapshots
  }

  installed(name, file = 'index.js') {
    return this.profileFile(join('node_modules', name, file))
  }

  get bundles() {
    return JSON.parse(this.profileFile('package.json')).dsh.profile.bundles.slice(2)
  }

  /** A harmless plugin whose code says which one it is. */
  edition(name, word, manifest = {}) {
    return this.bundle(name, `export const apply = () => {} // ${word}`, manifest)
  }

  /** The JSON report. It waits for no timers unless the arguments say so. */
  async trial(args, env?) {
    const timing = args.includes('--timeout') ? [] : ['--timeout', '120', '--linger', '0']
    const { code, stdout, stderr } = await this.stakeout(['trial', '--format', 'json', ...timing, ...args], env)
    assert.notEqual(stdout, '', stderr)
    const result = JSON.parse(stdout)
    return { code, stdout, ...result, report: result.trials.at(-1) }
  }
}
