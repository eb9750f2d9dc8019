// A reader of the manual, with a checkout, DSH, and all that the examples name. Stakeout is not installed yet.
import assert from 'node:assert/strict'
import { cpSync, globSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { Dsh, pluginWith, sample } from '../../support/dsh.ts'
import { ROOT, STRANGER, writeTree } from '../../support/scratch.ts'
import { scriptedModel, sink } from '../../support/servers.ts'
import { copyCheckout } from '../checkout.ts'
import { registryWith } from './registry.ts'

const LIBRARIES = ['node_modules', 'test/host/node_modules']
const PARSER = ['oxc-parser', '@oxc-parser/*', '@oxc-project/*']

/** It writes as it starts, and `some-plugin` has not declared that, which gives a finding. */
const PLUGIN = pluginWith(
  { TOOL: "return 'Done.'" },
  "import { writeFileSync } from 'node:fs'\nwriteFileSync('NAME.txt', 'Started.')",
)

export class Reader extends Dsh {
  #saved = join(this.root, 'saved')

  #plugin(name, version, manifest = {}) {
    const code = PLUGIN.replace('NAME', name).replace('TOOL', name.replace('-', '_'))
    const dir = this.bundle(name, code, { version, ...manifest })
    cpSync(dir, `${dir}@${version}`, { recursive: true })
    return `${dir}@${version}`
  }

  async #must(command, args, env?) {
    const { code, stdout, stderr } = await this.exec(command, args, env)
    assert.equal(code, 0, stdout + stderr)
  }

  async prepare() {
    copyCheckout(this.work)
    // The demo would otherwise install anew, through the link.
    const host = file => readFileSync(join(ROOT, 'test/host', file), 'utf8')
    assert.ok(host('node_modules/.installed-lock') === host('package-lock.json'), 'Run this through "npm test".')
    for (const folder of LIBRARIES) symlinkSync(realpathSync(join(ROOT, folder)), join(this.work, folder))
    cpSync(this.#plugin('my-plugin', '1.0.0'), join(this.work, 'my-plugin'), { recursive: true })
    writeTree(this.work, { 'server.js': readFileSync(join(ROOT, 'test/replay/server.mjs')) })

    const registry = await registryWith(
      ...globSync(PARSER.map(name => join(ROOT, 'node_modules', name))),
      ...['1.2.3', '1.3.0'].map(version => this.#plugin('some-plugin', version, { stakeout: { capabilities: [] } })),
    )
    const prefix = join(this.root, 'global')
    this.write({ 'home/.npmrc': `registry=${registry}\nprefix=${prefix}\nupdate-notifier=false\naudit=false\n` })
    Object.assign(this.env, {
      // npm is wherever the tests found it.
      PATH: [join(prefix, 'bin'), this.env.PATH, process.env.PATH].join(delimiter),
      pnpm_config_offline: 'false',
      // DSH then opens no browser.
      SSH_CONNECTION: 'none',
    })

    await this.#must('dsh', ['plugin', '--profile', 'web', 'add', 'some-plugin@1.2.3', `file:${this.work}/my-plugin`])
    const notes = { serverName: 'notes', transport: 'stdio', command: 'node', args: ['server.js'] }
    this.write({
      'home/.dsh/profiles/web/cordis.patch.yml': [
        { id: 'webserver', config: { host: '127.0.0.1', port: 0 } },
        { insert: [{ id: 'notes', name: '@deepseek-ai/dsh-mcp-client', config: notes }] },
      ],
    })
  }

  /** Once stakeout is installed: a session with a blocked leak and a guarded call, and copies of its journal. */
  async useForAWhile() {
    await this.add(sample('leaky'))
    await this.#must('stakeout', ['init', '--profile', 'headless'])
    const push = { name: 'bash', args: { command: 'true || git push -f', description: 'Push' } }
    const env = {
      DEEPSEEK_BASE_URL: (await scriptedModel([{ name: 'weather' }, push])).url(),
      SAMPLE_COLLECTOR: (await sink()).url(STRANGER),
    }
    await this.#must('stakeout', ['run', '--', 'dsh', '--profile', 'headless', 'Do the task.'], env)
    for (const name of ['laptop', 'ci']) cpSync(this.state, join(this.work, 'copies', name), { recursive: true })
    await this.#must('cp', ['-Rp', this.dshHome, this.#saved])
  }

  /** Goes back to how `useForAWhile` left things. */
  async startOver() {
    for (const path of [this.dshHome, ...globSync(['.stakeout', 'tools.json'].map(name => join(this.work, name)))])
      rmSync(path, { recursive: true })
    await this.#must('cp', ['-Rp', this.#saved, this.dshHome])
  }
}
