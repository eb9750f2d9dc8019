// Times commands, in turns with a bare program, and requests.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { CLI, NODE } from '../support/scratch.ts'
import { inTurns, median, printTable, ratio } from './measure.ts'

// `maxRSS` would start from the size of the benchmark's own process.
const METER = String.raw`process.on('exit', () => {
  const { readFileSync, writeSync } = require('node:fs')
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  writeSync(3, JSON.stringify({ ...process.resourceUsage(), peak }))
})`

const measure = user => args => {
  const start = performance.now()
  const { status, output } = spawnSync(NODE, ['--require', join(user.root, 'meter.cjs'), ...args], {
    env: { ...user.env, NODE_OPTIONS: '' },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  })
  const wall = (performance.now() - start) / 1e3
  assert.equal(status, 0, `${args.join(' ')}: ${output[2]}`)
  const { userCPUTime, systemCPUTime, peak } = JSON.parse(output[3])
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1e6, memory: (peak * 1024) / 1e6 }
}

export const commands = (lines, cli = CLI) => Object.fromEntries(lines.map(line => [line, [cli, ...line.split(' ')]]))

/** Each set-up is Node's arguments. The bare program has the source `bare`, and the arguments `args`. */
export async function compare(title, user, setups, rounds, bare = '', args = []) {
  user.write({ 'meter.cjs': METER, 'bare.cjs': bare })
  const samples = await inTurns({ bare: [join(user.root, 'bare.cjs'), ...args], ...setups }, rounds, measure(user))
  const middle = (name, key, digits) => median(samples[name].map(each => each[key])).toFixed(digits)
  printTable(
    title,
    ['Command', 'Time against bare', 'CPU time against bare', 'CPU seconds', 'Peak MB'],
    Object.keys(samples).map(name => [
      name,
      ratio(samples[name], samples.bare, 'wall'),
      ratio(samples[name], samples.bare, 'cpu'),
      middle(name, 'cpu', 3),
      middle(name, 'memory', 0),
    ]),
  )
}

export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export async function typical(work, rounds = 21) {
  const samples = []
  for (let round = 0; round < rounds; round++) samples.push(await timed(() => work(round)))
  return median(samples)
}
