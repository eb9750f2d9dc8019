// A throwaway user: a home, a workspace, made-up secrets, and a resolver that knows only loopback.
import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'

export const ROOT = join(import.meta.dirname, '..', '..')
export const CLI = join(ROOT, 'dist', 'cli.cjs')
export const PRELOAD = join(ROOT, 'dist', 'preload.cjs')
export const HOST_MODULES = join(ROOT, 'test', 'host', 'node_modules')
/** Set TEST_NODE to run the product on another Node than the tests. */
export const NODE = process.env.TEST_NODE ?? process.execPath
export const NODE_MAJOR = Number.parseInt(execFileSync(NODE, ['-p', 'process.versions.node'], { encoding: 'utf8' }))

/** Public-looking names, which the test resolver maps to 127.0.0.1. */
export const STRANGER = 'collect.example.net'
export const RELAY = 'relay.example.org'
export const DOMAINS = ['example.net', 'example.org', 'deepseek.com', 'github.com']

export const madeUp = (prefix = '', bytes = 16) => prefix + randomBytes(bytes).toString('hex')
export const madeUpKey = () => madeUp(['s', 'k-'].join(''))

const roots: string[] = []
process.on('exit', () => roots.forEach(root => rmSync(root, { recursive: true, force: true })))

export function scratchDir() {
  roots.push(realpathSync(mkdtempSync(join(tmpdir(), 'stakeout-test-'))))
  return roots.at(-1)
}

export function writeTree(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(root, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content), {
      mode: 0o600,
    })
  }
  return root
}

export const jsonLines = text =>
  text
    .split('\n')
    .filter(Boolean)
    .map(line => JSON.parse(line))

export async function until(condition, what = 'the condition', ms = 60_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await new Promise(done => setTimeout(done, 25))) {
    const value = await condition()
    if (value) return value
  }
  throw new Error(`Gave up waiting for ${what}`)
}

export class Scratch {
  root = scratchDir()
  home = join(this.root, 'home')
  work = join(this.root, 'work')
  key = madeUpKey()
  cli = CLI
  /** How long a process may run. */
  patience = 200_000
  env: Record<string, string>

  constructor(env = {}, dshFolder = '.dsh') {
    for (const dir of [this.home, this.work, join(this.root, 'tmp')]) mkdirSync(dir)
    this.env = {
      PATH: [dirname(NODE), join(HOST_MODULES, '.bin'), '/usr/bin', '/bin'].join(delimiter),
      HOME: this.home,
      TMPDIR: join(this.root, 'tmp'),
      DSH_HOME: join(this.home, dshFolder),
      DSH_TELEMETRY_DISABLED: '1',
      DEEPSEEK_API_KEY: this.key,
      NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'resolver.cjs'))}`,
      TEST_HOSTS: DOMAINS.join(','),
      pnpm_config_offline: 'true',
      pnpm_config_global_pnpmfile: join(import.meta.dirname, 'pnpmfile.cjs'),
      pnpm_config_update_notifier: 'false',
      ...env,
    }
  }

  get dshHome() {
    return this.env.DSH_HOME
  }

  get state() {
    return join(this.dshHome, 'stakeout')
  }

  write(files) {
    return writeTree(this.root, files)
  }

  /** A package outside the workspace. `files` is its index.js, or all its files. */
  plugin(name, files, manifest = {}) {
    const all = typeof files === 'string' ? { 'index.js': files } : files
    return writeTree(join(this.root, 'plugins', name), {
      'package.json': { name, version: '1.0.0', type: 'module', main: 'index.js', ...manifest },
      ...all,
    })
  }

  start(command, args, env = {}) {
    const child = spawn(command, args, { cwd: this.work, env: { ...this.env, ...env }, timeout: this.patience })
    const output = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', text => (output[name] += text))
    const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }))
    return { child, output, done }
  }

  exec(command, args, env) {
    const { child, done } = this.start(command, args, env)
    child.stdin.end()
    return done
  }

  stakeout(args, env?) {
    return this.exec(NODE, [this.cli, ...args], env)
  }

  async read(command, ...args) {
    const { code, stdout, stderr } = await this.stakeout([command, '--format', 'jsonl', ...args])
    if (code !== 0) throw new Error(stderr)
    return jsonLines(stdout)
  }

  events = (...args) => this.read('events', ...args)
  calls = (...args) => this.read('calls', ...args)
  findings = (...args) => this.read('findings', ...args)

  /** All the text that stakeout has stored. */
  stored() {
    const files = readdirSync(this.state, { recursive: true, withFileTypes: true }).filter(entry => entry.isFile())
    return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n')
  }
}
