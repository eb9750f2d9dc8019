// The time from starting DSH to its first model request, and its peak memory by then and after three tool calls.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Dsh, sample } from '../support/dsh.ts'
import { NODE } from '../support/scratch.ts'
import { scriptedModel, sink } from '../support/servers.ts'
import { withAllFeatures } from './all-features.ts'
import { OTEL } from './calls.ts'
import { added, inTurns, median, printTable, ratio } from './measure.ts'

const ROUNDS = 21
/** V8 doubles its young generation near the end of a boot, and a few more live objects move that step. */
const STEADY_HEAP = '--max-semi-space-size=8'
const STEPS = [
  { name: 'take_note', args: { text: 'A note.' } },
  { name: 'read', args: { file_path: 'NOTES.md' } },
  { name: 'bash', args: { command: 'echo hi', description: 'Greet' } },
  'Done.',
]

async function boot([dsh, command, args, options = ''], more = '') {
  const rss = []
  const weighing = step => () => {
    rss.push(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.child.pid}/status`, 'utf8'))[1]) * 1024)
    return step
  }
  const model = await scriptedModel(STEPS.map(weighing))
  const started = performance.now()
  const run = dsh.start(command, [...args, '--profile', 'headless', 'Answer.'], {
    DEEPSEEK_BASE_URL: model.url(),
    NODE_OPTIONS: `${options} ${more}`,
  })
  const { code, stderr } = await run.done
  assert.equal(code, 0, stderr)
  return { time: model.requests[0].at - started, bootRss: rss[0], rss: rss.at(-1) }
}

export async function benchBoot() {
  const plain = await new Dsh().add(sample('notes'))
  const installed = await (await new Dsh().init()).add(sample('notes'))
  const { dsh: exporting } = await withAllFeatures((await sink()).url(), sample('notes'))
  const preload = `--import=${join(plain.cli, '..', 'preload.cjs')}`
  const launcher = dsh => [dsh, NODE, [dsh.cli, 'run', '--', 'dsh']]
  const setups = {
    'Bare DSH': [plain, 'dsh', []],
    'Preload only': [plain, 'dsh', [], preload],
    'Launcher, preload and plugin': launcher(installed),
    'The same, with alerts and the export': launcher(exporting),
    OpenTelemetry: [plain, 'dsh', [], `--require=${OTEL}`],
  }
  const steady = await inTurns(setups, 7, setup => boot(setup, STEADY_HEAP))
  const { 'Bare DSH': bare, ...others } = await inTurns(setups, ROUNDS, setup => boot(setup))
  const typical = (samples, key, unit) => (median(samples.map(each => each[key])) / unit).toFixed(0)
  printTable(
    'DSH, headless with one plugin',
    ['Set-up', 'Boot time', 'Peak RSS at boot', 'Peak RSS of the session', 'At boot, young generation fixed'],
    [
      [
        'Bare DSH',
        `${typical(bare, 'time', 1)} ms`,
        `${typical(bare, 'bootRss', 1e6)} MB`,
        `${typical(bare, 'rss', 1e6)} MB`,
        `${typical(steady['Bare DSH'], 'bootRss', 1e6)} MB`,
      ],
      ...Object.entries(others).map(([name, samples]) => [
        name,
        ratio(samples, bare, 'time'),
        added(samples, bare, 'bootRss'),
        added(samples, bare, 'rss'),
        added(steady[name], steady['Bare DSH'], 'bootRss'),
      ]),
    ],
  )
}
