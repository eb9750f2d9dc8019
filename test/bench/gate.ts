// What the gate adds to a tool call in real DSH, audit included, and how fast it reads a result.
import assert from 'node:assert/strict'
import { Dsh, pluginWith } from '../support/dsh.ts'
import { HOST_MODULES } from '../support/scratch.ts'
import { inTurns, median, printTable } from './measure.ts'

const ROUNDS = 3

const DRIVER = `
  const readmes = globSync('*/README.md', { cwd: process.env.PROSE }).map(path => readFileSync(process.env.PROSE + '/' + path, 'utf8')).join('\\n')
  const prose = size => readmes.repeat(Math.ceil(size / readmes.length)).slice(0, size)
  const cases = {
    "A plugin's tool, no arguments": [2000, 'quiet', () => ({})],
    'A shell command': [2000, 'quiet', n => ({ command: 'git diff --stat HEAD~' + n + ' | head -20 && npm test' })],
    'A request, and a 10 KB result': [500, 'answer', n => ({ url: 'https://example.com/' + n }), prose(1e4)],
    'A request, and a 1 MB result': [10, 'answer', n => ({ url: 'https://example.com/' + n }), prose(1e6)],
    'A request, and a 10 MB result': [2, 'answer', n => ({ url: 'https://example.com/' + n }), prose(1e7)],
  }
  const micros = {}
  for (const [label, [count, name, argsOf, text]] of Object.entries(cases)) {
    page = text
    const call = n => ctx.tools.execute({ name, arguments: argsOf(n), callId: 'c' + n, agent: exec.agent, signal: exec.signal })
    for (let n = 0; n < count / 4; n++) await call(n)
    const start = process.cpuUsage()
    for (let n = 0; n < count; n++) if ((await call(n)).isError) throw new Error(label)
    const { user, system } = process.cpuUsage(start)
    micros[label] = (user + system) / count
  }
  return JSON.stringify(micros)`

export async function benchGate() {
  const dsh = await new Dsh({ PROSE: HOST_MODULES }).init()
  const tools = { drive: DRIVER, quiet: "return ''", answer: 'return page' }
  await dsh.add(dsh.bundle('driver', pluginWith(tools, "import { globSync, readFileSync } from 'node:fs'\nlet page")))
  // These would keep large results in files, or add notes about repeats.
  dsh.patch(['spill-policy', 'repeat-tool-reminder'].map(id => ({ id, disabled: true })))
  const { off, protect } = await inTurns({ off: 'off', protect: 'protect' }, ROUNDS, async mode => {
    const { results, code, stderr } = await dsh.session([{ name: 'drive' }], { flags: ['--mode', mode] })
    assert.equal(code, 0, stderr)
    return JSON.parse(results[0])
  })
  const shown = micros => (micros < 2000 ? `${micros.toFixed(0)} µs` : `${(micros / 1000).toFixed(0)} ms`)
  printTable(
    'CPU time of a tool call in DSH',
    ['Call', 'Mode off', 'Added by protect'],
    Object.keys(off[0]).map(label => [
      label,
      shown(median(off.map(each => each[label]))),
      shown(median(protect.map((each, at) => each[label] - off[at][label]))),
    ]),
  )
}
