import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { jsonLines, madeUp, NODE, ROOT, Scratch, until } from '../support/scratch.ts'

export const SERVER = join(import.meta.dirname, 'server.mjs')
export const EVERYTHING = [
  NODE,
  join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
  'stdio',
]
export const GREETING = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } }
export const PLACEHOLDERS = /\[redacted:[\da-f]{16}\]/g

export const madeUpToken = () => madeUp(['gh', 'p_1'].join(''), 18)
export const textOf = answer => (answer.result ?? answer).content?.[0].text ?? assert.fail(JSON.stringify(answer))
export const said = text => ({ content: [{ type: 'text', text }] })

/** A dead process that nobody has reaped yet still takes signals, so Linux is asked for its state. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0)
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

/** A client with no SDK, which sees every frame. */
export class Wire {
  lines: string[] = []
  stderr = ''
  #waiting = new Map()
  #isOver = false
  #nextId

  constructor(user, [command, ...args], { env = {}, firstId = 0 } = {}) {
    this.#nextId = firstId
    this.child = spawn(command, args, { cwd: user.work, env: { ...user.env, ...env }, timeout: 120_000 })
    this.child.stdin.on('error', () => {})
    this.child.stderr.setEncoding('utf8').on('data', text => (this.stderr += text))
    this.done = once(this.child, 'close').then(([code]) => {
      for (const resolve of this.#waiting.values()) resolve(undefined)
      this.#isOver = true
      return code
    })
    createInterface({ input: this.child.stdout }).on('line', line => {
      this.lines.push(line)
      const message = /^\{.*\}$/.test(line) ? JSON.parse(line) : {}
      if (message.method) return
      this.#waiting.get(message.id)?.(message)
      this.#waiting.delete(message.id)
    })
  }

  get messages() {
    return this.lines.map(line => JSON.parse(line))
  }

  send(message) {
    this.child.stdin.write(
      `${typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message })}\n`,
    )
  }

  /** Gives nothing if the process ends first. */
  request(method, params?) {
    const id = this.#nextId++
    this.send({ id, method, params })
    return new Promise(resolve => (this.#isOver ? resolve(undefined) : this.#waiting.set(id, resolve)))
  }

  call(name, args?) {
    return this.request('tools/call', { name, arguments: args })
  }

  async hello() {
    assert.ok((await this.request('initialize', GREETING))?.result, this.stderr)
    this.send({ method: 'notifications/initialized' })
    return this
  }

  /** Gives the exit code. */
  close() {
    this.child.stdin.end()
    return this.done
  }
}

export class User extends Scratch {
  tape = join(this.work, 'tape.jsonl')
  marks = join(this.root, 'marks')

  command = (...args) => [NODE, this.cli, 'mcp', ...args]
  mcp = (...args) => this.stakeout(['mcp', ...args])
  server = (plan = {}) => [NODE, SERVER, JSON.stringify({ marks: this.marks, ...plan })]
  wire = (args, options?) => new Wire(this, this.command(...args), options)
  /** Under other ids than any recording has. */
  replay = (...flags) => this.wire(['replay', this.tape, ...flags], { firstId: 1000 })
  text = (path = this.tape) => readFileSync(path, 'utf8')
  lines = () => jsonLines(this.text())
  /** What the scripted servers have noted: their pids, and each request. */
  noted = () => (existsSync(this.marks) ? this.text(this.marks).trim().split('\n') : [])
  pids = () => this.noted().flatMap(line => (line.startsWith('pid ') ? Number(line.slice(4)) : []))

  async json(command, ...args) {
    const result = await this.mcp(command, '--format', 'json', ...args)
    assert.notEqual(result.stdout, '', result.stderr)
    return { ...result, ...JSON.parse(result.stdout) }
  }

  /** Records a session with the scripted server. */
  async record(session, { plan = {}, flags = [], env = {}, more = [] } = {}) {
    const wire = await this.wire(['record', this.tape, ...flags, '--', ...this.server(plan), ...more], { env }).hello()
    const result = await session(wire)
    assert.equal(await wire.close(), 0, wire.stderr)
    return result
  }

  /** Starts a command that serves HTTP. */
  async listening(...args) {
    const { child, output, done } = this.start(NODE, [this.cli, 'mcp', ...args, '--listen', '0'])
    await until(() => output.stdout.endsWith('\n') || child.exitCode !== null)
    assert.match(output.stdout, /^http:\/\/127\.0\.0\.1:\d+\/mcp\n$/, output.stderr)
    return { url: output.stdout.trim(), stop: () => (child.kill(), done) }
  }

  /** Writes a cassette by hand. */
  cassette(...entries) {
    this.write({ [this.tape]: cassetteText(entries.flat()) })
    return this
  }
}

const HEADER = { type: 'cassette', v: 1, created: '2026-01-01T00:00:00.000Z', salt: 'salt', transport: 'stdio' }

export const cassetteText = entries =>
  [HEADER, ...entries, { type: 'end' }]
    .map(line => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`)
    .join('')

export const client = (frame, t = 0) => ({ t, from: 'client', frame: { jsonrpc: '2.0', ...frame } })
export const server = (frame, t = 0) => ({ t, from: 'server', frame: { jsonrpc: '2.0', ...frame } })

let ids = 0

export function exchange(method, params, result) {
  const id = ids++
  return [client({ id, method, params }), server({ id, result })]
}

export const call = (name, args, text) => exchange('tools/call', { name, arguments: args }, said(text))

/** A command ends with exit code 2 and one line that names the cause. */
export async function assertRefused(running, cause) {
  const { code, stderr } = await running
  assert.match(stderr, cause)
  assert.doesNotMatch(stderr, /^\s+at /m)
  assert.equal(code, 2)
}
