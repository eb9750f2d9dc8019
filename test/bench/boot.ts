// The time from starting DSH to its first model request, and its peak memory by then.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Dsh, sample } from '../support/dsh.ts'
import { NODE } from '../support/scratch.ts'
import { scriptedModel } from '../support/servers.ts'
import { OTEL } from './calls.ts'
import { added, inTurns, median, printTable, ratio } from './measure.ts'

const ROUNDS = 21

async function boot([dsh, command, args, options = '']) {
  let rss
  const model = await scriptedModel([
    () => {
      rss = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.child.pid}/status`, 'utf8'))[1]) * 1024
      return 'Done.'
    },
  ])
  const started = performance.now()
  const run = dsh.start(command, [...args, '--profile', 'headless', 'Answer.'], {
    DEEPSEEK_BASE_URL: model.url(),
    NODE_OPTIONS: options,
  })
  const { code, stderr } = await run.done
  assert.equal(code, 0, stderr)
  return { time: model.requests[0].at - started, rss }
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
  printTable(
    'DSH boot, headless with one plugin, to the first model request',
    ['Set-up', 'Wall time', 'Peak RSS'],
    [
      [
        'Bare DSH',
        `${median(bare.map(({ time }) => time)).toFixed(0)} ms`,
        `${(median(bare.map(({ rss }) => rss)) / 1e6).toFixed(0)} MB`,
      ],
      ...Object.entries(others).map(([name, samples]) => [
        name,
        ratio(samples, bare, 'time'),
        added(samples, bare, 'rss'),
      ]),
    ],
  )
}
