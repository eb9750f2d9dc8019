// Runs plugin code in a plain Node program under `stakeout run --plugin`.
import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { NODE, ROOT, Scratch } from './scratch.ts'

/** What the bodies of test cases may use without importing it. */
export const PRELUDE = `
import assert from 'node:assert/strict'
import cp from 'node:child_process'
import dgram from 'node:dgram'
import dns from 'node:dns'
import { EventEmitter, once } from 'node:events'
import fs from 'node:fs'
import fsp from 'node:fs/promises'
import http from 'node:http'
import http2 from 'node:http2'
import https from 'node:https'
import { createRequire } from 'node:module'
import net from 'node:net'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import tls from 'node:tls'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import vm from 'node:vm'
import { Worker, SHARE_ENV } from 'node:worker_threads'
import zlib from 'node:zlib'
const require = createRequire(import.meta.url)
const { env, execPath: node } = process
const calledBack = start => new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))))
const answered = request => new Promise((resolve, reject) => request.on('response', response => resolve(text(response))).on('error', reject))
const failureOf = async work => { try { await work(); return 'ok' } catch (error) { return error.cause?.code ?? error.code ?? error.message } }
`

export class Program extends Scratch {
  constructor(env?) {
    super(env)
    // The test's own libraries, hoisted above the plugins as a package manager would leave them.
    symlinkSync(join(ROOT, 'node_modules'), join(this.root, 'node_modules'))
  }

  /** Runs `main`, the app's own code, beside watched plugin folders. */
  watch(dirs, main, { flags = [], env = {}, node = [] } = {}) {
    this.write({ 'work/main.mjs': main })
    return this.stakeout(
      ['run', ...dirs.flatMap(dir => ['--plugin', dir]), ...flags, '--', NODE, ...node, 'main.mjs'],
      env,
    )
  }

  /** Runs `body` as an async function of the plugin `p`, called by the app, and gives what it returns. */
  async run(body, { manifest, ...options } = {}) {
    const dir = this.plugin('p', `${PRELUDE}\nexport async function run() {\n${body}\n}`, manifest)
    const result = await this.watch(
      [dir],
      `import { run } from '../plugins/p/index.js'\nconsole.log(JSON.stringify((await run()) ?? null))`,
      options,
    )
    assert.equal(result.code, 0, result.stderr)
    return { ...result, value: JSON.parse(result.stdout) }
  }

  /** Makes each case a plugin of its own, runs them in turn in one process, and gives what each returned or threw. */
  async runEach(cases, options?) {
    const dirs = cases.map(({ name, body, files, manifest }) =>
      this.plugin(name, { 'index.js': `${PRELUDE}\nexport async function run() {\n${body}\n}`, ...files }, manifest),
    )
    const main = `
      const results = {}
      for (const name of ${JSON.stringify(cases.map(({ name }) => name))}) {
        const late = new Promise((_, reject) => setTimeout(reject, 30_000, new Error('It never finished')).unref())
        const run = async () => (await import('../plugins/' + name + '/index.js')).run()
        results[name] = await Promise.race([run(), late]).then(value => ({ value }), error => ({ error: error.stack ?? String(error) }))
      }
      process.stdout.write(JSON.stringify(results), () => process.exit())`
    const { code, stdout, stderr } = await this.watch(dirs, main, options)
    assert.equal(code, 0, stderr)
    return JSON.parse(stdout)
  }
}

export const slug = title =>
  title
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '')
export const brief = findings => findings.map(({ rule, decision }) => `${rule} ${decision}`).sort()
