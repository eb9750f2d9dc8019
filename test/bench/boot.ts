// The time from starting DSH to its first model request, and its peak memory by then and after three tool calls.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Dsh, sample } from '../support/dsh.ts'
import { NODE } from '../support/scratch.ts'
import { scriptedModel } from '../support/servers.ts'
import { OTEL } from './calls.ts'
import { added, inTurns, median, printTable, ratio } from './measure.ts'

const ROUNDS = 21
const STEPS = [
  { name: 'take_note', args: { text: 'A note.' } },
  { name: 'read', args: { file_path: 'NOTES.md' } },
  { name: 'bash', args: { command: 'echo hi', description: 'Greet' } },
  'Done.',
]

async function boot([dsh, command, args, options = '']) {
  const rss = []
  const weighing = step => () => {
    rss.push(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.child.pid}/status`, 'utf8'))[1]) * 1024)
    return step
  }
  const model = await scriptedModel(STEPS.map(weighing))
  const started = performance.now()
  const run = dsh.start(command, [...args, '--profile', 'headless', 'Answer.'], {
    DEEPSEEK_BASE_URL: model.url(),
    NODE_OPTIONS: options,
  })
  const { code, stderr } = await run.done
  assert.equal(code, 0, stderr)
  return { time: model.requests[0].at - started, bootRss: rss[0], rss: rss.at(-1) }
}

export async function benchBoot() {
  const [plain, installed] = [await new Dsh().add(sample('notes')), await (await new Dsh().init()).add(sample('notes'))]
  const preload = `--import=${join(plain.cli, '..', 'preload.cjs')}`
  const launcher = [installed, NODE, [installed.cli, 'run', '--', 'dsh']]
  const setups = {
    'Bare DSH': [plain, 'dsh', []],
    'Preload only': [plain, 'dsh', [], preload],
    'Launcher, preload and plugin': launcher,
    OpenTelemetry: [plain, 'dsh', [], `--require=${OTEL}`],
  }
  await inTurns(setups, 2, boot)
  const { 'Bare DSH': bare, ...others } = await inTurns(setups, ROUNDS, boot)
  const typical = (key, unit) => (median(bare.map(each => each[key])) / unit).toFixed(0)
  printTable(
    'DSH, headless with one plugin',
    ['Set-up', 'Boot time', 'Peak RSS at boot', 'Peak RSS of the session'],
    [
      ['Bare DSH', `${typical('time', 1)} ms`, `${typical('bootRss', 1e6)} MB`, `${typical('rss', 1e6)} MB`],
      ...Object.entries(others).map(([name, samples]) => [
        name,
        ratio(samples, bare, 'time'),
        added(samples, bare, 'bootRss'),
        added(samples, bare, 'rss'),
      ]),
    ],
  )
}
