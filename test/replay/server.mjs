// A stdio server with no SDK, so that it can misbehave. Its first argument is JSON that says how.
import { spawn } from 'node:child_process'
import { randomBytes, randomUUID } from 'node:crypto'
import { appendFileSync, readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const given = process.argv[2] ?? '{}'
const plan = JSON.parse(given.startsWith('{') ? given : readFileSync(given, 'utf8'))
const { pageSize = Infinity, repeatsCursor, answers = {}, instructions } = plan
const mark = what => plan.marks && appendFileSync(plan.marks, `${what}\n`)
const send = message => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const text = value => ({ content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }] })
const run = randomBytes(4).toString('hex')
const issued = { id: randomUUID(), accessToken: randomBytes(16).toString('hex') }
let count = 0

const tools = {
  sum: ({ a = 0, b = 0 }) => text(String(a + b)),
  echo: args => text(`You said ${Object.values(args).join(' and ')}`),
  count: () => text(String(++count)),
  env: ({ name }) => text(`It is ${process.env[name]}`),
  argv: () => text(`They are ${process.argv.slice(3).join(' ')}`),
  login: () => text({ ...issued, at: new Date().toISOString(), createdAt: Date.now() }),
  use: ({ id, accessToken }) => text(id === issued.id && accessToken === issued.accessToken ? 'welcome' : 'refused'),
  big: ({ size }) => text('lorem: ipsum '.repeat(size / 13)),
  fail: () => ({ ...text('It failed'), isError: true }),
  crash: () => process.exit(7),
  hang() {},
}
const listed =
  plan.tools ??
  Object.keys(tools).map(name => ({ name, description: `Does ${name}.`, inputSchema: { type: 'object' } }))

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'scripted', version: plan.version ?? '1' },
    instructions,
  }),
  ping: () => ({}),
  'tools/list'({ cursor = `${run}:0` }) {
    if (!cursor.startsWith(run)) throw new Error('Not a cursor of this run')
    const start = Number(cursor.split(':')[1])
    const next = repeatsCursor ? pageSize : start + pageSize
    return {
      tools: listed.slice(start, start + pageSize),
      nextCursor: next < listed.length ? `${run}:${next}` : undefined,
    }
  },
  'tools/call': ({ name, arguments: args = {} }) => (name in answers ? answers[name] : tools[name](args)),
}

mark(`pid ${process.pid}`)
if (plan.log) console.error(plan.log)
if (plan.banner) console.log(plan.banner)
if (plan.stubborn) {
  process.on('SIGTERM', () => {})
  process.stdout.on('error', () => {})
  setInterval(() => {}, 1000)
  mark(`pid ${spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' }).pid}`)
}
createInterface({ input: process.stdin }).on('line', line => {
  const { id, method, params = {} } = JSON.parse(line)
  if (id === undefined || !method) return
  mark(`${method} ${params.name ?? ''}`.trim())
  try {
    const result = methods[method](params)
    if (result) send({ id, result })
  } catch (error) {
    send({ id, error: { code: method in methods ? -32602 : -32601, message: error.message } })
  }
})
