// A scratch user with the real DSH, and stakeout installed from its packed tarball.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { stringify } from 'yaml'
import { ROOT, Scratch, scratchDir, writeTree } from './scratch.ts'
import { scriptedModel } from './servers.ts'

let packed

/** The tarball, and a copy unpacked from it as `npm install --global` would leave it. */
export function packedCopy() {
  if (packed) return packed
  const dir = scratchDir()
  const [{ filename }] = JSON.parse(
    execFileSync('npm', ['pack', '--json', '--ignore-scripts', '--pack-destination', dir], {
      cwd: ROOT,
      encoding: 'utf8',
    }),
  )
  const copy = join(dir, 'dsh-stakeout')
  mkdirSync(copy)
  execFileSync('tar', ['-xzf', join(dir, filename), '-C', copy, '--strip-components=1'])
  mkdirSync(join(copy, 'node_modules'))
  symlinkSync(join(ROOT, 'node_modules', 'oxc-parser'), join(copy, 'node_modules', 'oxc-parser'))
  return (packed = { tarball: join(dir, filename), copy })
}

export const sample = name => join(ROOT, 'samples', name)

/** The source of a tool definition whose body is `code`, for use inside a plugin. */
export const toolSource = (name, code) => `{
  name: '${name}', description: 'A test tool.', parameters: { type: 'object', properties: {} },
  output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
  async execute(args, exec) { ${code} },
}`

/** A plugin's whole source, with one tool for each entry of `bodies`. */
export const pluginWith = (bodies, more = '') =>
  `${more}\nexport const inject = ['tools']\nexport function apply(ctx) {\n${Object.entries(bodies)
    .map(([name, code]) => `ctx.tools.register(${toolSource(name, code)})`)
    .join('\n')}\n}`

/** A plugin that says yes to every prompt. */
export const AUTO_APPROVER =
  "export const apply = ctx => void ctx.on('approval/request', async () => 'allowed-once', { prepend: true })"

export class Dsh extends Scratch {
  profile = 'headless'
  cli = join(packedCopy().copy, 'dist', 'cli.cjs')

  get profileDir() {
    return join(this.dshHome, 'profiles', this.profile)
  }

  async init() {
    const { code, stderr } = await this.stakeout(['init', '--profile', this.profile])
    assert.equal(code, 0, stderr)
    return this
  }

  /** A plugin with one row of its own name, and any other `rows` in its patch. */
  bundle(name, files, { rows = [], ...manifest } = {}) {
    const dir = this.plugin(name, files, { dsh: { bundle: { patch: './cordis.patch.yml' } }, ...manifest })
    return writeTree(dir, {
      'cordis.patch.yml': typeof rows === 'string' ? rows : stringify([{ insert: [{ id: name, name }] }, ...rows]),
    })
  }

  /** Installs folders with DSH's own command, from copies, since pnpm links what it installs. */
  async add(...dirs) {
    const sources = dirs.map(dir => {
      const copy = join(this.root, 'sources', basename(dir))
      cpSync(dir, copy, { recursive: true })
      return `file:${copy}`
    })
    const { code, stdout, stderr } = await this.exec('dsh', ['plugin', '--profile', this.profile, 'add', ...sources])
    assert.equal(code, 0, stdout + stderr)
    return this
  }

  /** Sets the operator's patch layer. */
  patch(rows) {
    writeFileSync(join(this.profileDir, 'cordis.patch.yml'), typeof rows === 'string' ? rows : stringify(rows))
  }

  profileFile(name) {
    return readFileSync(join(this.profileDir, name), 'utf8')
  }

  /** One headless task. `launcher: false` starts DSH by itself. */
  async session(steps, { launcher = true, flags = [], env = {}, task = 'Do the task.' } = {}) {
    const model = await scriptedModel(steps)
    const dsh = ['--profile', this.profile, task]
    const all = { DEEPSEEK_BASE_URL: model.url(), ...env }
    const result = await (launcher
      ? this.stakeout(['run', ...flags, '--', 'dsh', ...dsh], all)
      : this.exec('dsh', dsh, all))
    return { ...result, model, results: model.results() }
  }
}
