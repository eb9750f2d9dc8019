// Judges commands as text, beside cc-safety-net. BENCH_MISSES=1 lists the wrong answers of the tuning half only.
// BENCH_CHECKOUTS=DIR also judges the commands of the repositories in that folder.
import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { bash, CALL_SETS, callsIn, guardWith, stops } from '../judge/tools/support.ts'
import { HOST_MODULES, ROOT, scratchDir } from '../support/scratch.ts'
import { commandsIn } from './guard-corpus.ts'
import { median, printTable } from './measure.ts'

const halfOf = text => (createHash('sha256').update(text).digest()[0] % 2 ? 'held out' : 'tuning')

const risky = () => callsIn('risky.txt').map(({ call }) => call.arguments.command)

const published = () =>
  commandsIn(HOST_MODULES, ['{*,@*/*}/{package.json,README.md,readme.md,Readme.md}']).map(({ command }) => command)

/** Lists each stop, since only reading it tells whether it is a false one. */
async function benchCheckouts(folder, guard) {
  const calls = commandsIn(folder, [
    '*/**/{package.json,Makefile,README.md,CONTRIBUTING.md}',
    '*/.github/workflows/*.{yml,yaml}',
  ])
  let stopped = 0
  for (const { tool, command } of calls) {
    const verdict = await guard.judge({ ...bash(command), tool })
    if (stops(verdict)) console.log(`\n${++stopped}. ${verdict.rule}\n${command}`)
  }
  printTable('Commands of the checkouts', ['Commands', 'Stopped'], [[calls.length, stopped]])
}

async function timed(work) {
  const start = performance.now()
  const result = await work()
  return { result, micros: (performance.now() - start) * 1000 }
}

export async function benchGuard() {
  const { checkCommand } = await import(
    pathToFileURL(join(ROOT, 'test/peers/node_modules/cc-safety-net/dist/api.js')).href
  )
  // The peer looks at the real folder, and keeps its settings in the home.
  const cwd = scratchDir()
  const { HOME } = process.env
  process.env.HOME = scratchDir()
  const guard = guardWith()
  const results = []
  for (const [set, commands] of Object.entries({ risky: risky(), published: published() })) {
    for (const command of commands) {
      const ours = await timed(() => guard.judge(bash(command)))
      const peer = await timed(() => checkCommand({ command, cwd }))
      results.push({ set, half: halfOf(command), command, ours, peer })
    }
  }
  process.env.HOME = HOME
  const share = (some, test) =>
    `${some.filter(test).length} (${((100 * some.filter(test).length) / some.length).toFixed(1)} %)`
  const rows = [...Map.groupBy(results, ({ set, half }) => `${set}, ${half}`)].map(([name, some]) => [
    name,
    some.length,
    share(some, ({ ours }) => stops(ours.result)),
    share(some, ({ peer }) => peer.result.kind === 'deny'),
  ])
  printTable('Commands that ask or are blocked', ['Set', 'Commands', 'stakeout', 'cc-safety-net'], rows.sort())
  const asked = results.filter(({ set, ours }) => set === 'published' && stops(ours.result))
  printTable(
    'Published commands stopped',
    ['Rule', 'Commands'],
    [...Map.groupBy(asked, ({ ours }) => ours.result.rule)].map(([rule, some]) => [rule, some.length]),
  )
  const sets = []
  for (const { file } of CALL_SETS) {
    const verdicts = []
    for (const { call } of callsIn(file)) verdicts.push(await guard.judge(call))
    sets.push([file, verdicts.length, share(verdicts, stops)])
  }
  printTable('The model-labelled sets', ['Set', 'Calls', 'Stopped'], sets)
  const times = ['ours', 'peer'].map(who => `${median(results.map(each => each[who].micros)).toFixed(0)} µs`)
  // The peer's work empties the processor's caches between two of our decisions.
  const alone = []
  for (const { command } of results) alone.push((await timed(() => guard.judge(bash(command)))).micros)
  const large = []
  for (const [unit, size] of [
    ['a ', 1_000_000],
    ['a;', 130_000],
    ['a;', 30_000],
    ['$a ', 130_000],
    ['$(', 130_000],
    ['rm a/b ', 130_000],
    ['{a,b}', 130_000],
  ]) {
    const call = bash(unit.repeat(size / unit.length))
    large.push([
      `${size} characters of \`${unit}\``,
      `${((await timed(() => guard.judge(call))).micros / 1000).toFixed(1)} ms`,
      '',
    ])
  }
  printTable(
    'Time for a decision',
    ['Input', 'stakeout', 'cc-safety-net'],
    [['median, in turns', ...times], ['median, one after another', `${median(alone).toFixed(0)} µs`, ''], ...large],
  )
  if (process.env.BENCH_MISSES)
    for (const { set, half, command, ours } of results)
      if (half === 'tuning' && stops(ours.result) !== (set === 'risky')) console.log(set, ours.result.rule, command)
  if (process.env.BENCH_CHECKOUTS) await benchCheckouts(process.env.BENCH_CHECKOUTS, guard)
  guard.close()
}
