// Judges commands as text, beside cc-safety-net. BENCH_MISSES=1 lists the wrong answers of the tuning half only.
import { createHash } from 'node:crypto'
import { globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { bash, CALL_SETS, callsIn, guardWith, stops } from '../judge/tools/support.ts'
import { HOST_MODULES, ROOT, scratchDir } from '../support/scratch.ts'
import { median, printTable } from './measure.ts'

const halfOf = text => (createHash('sha256').update(text).digest()[0] % 2 ? 'held out' : 'tuning')

const risky = () => callsIn('risky.txt').map(({ call }) => call.arguments.command)

/** Every script, and every line of a README's shell blocks. In a block with prompts, other lines are output. */
function published() {
  const commands = new Set<string>()
  for (const file of globSync(['*/package.json', '@*/*/package.json'], { cwd: HOST_MODULES })) {
    const dir = join(HOST_MODULES, dirname(file))
    for (const script of Object.values(JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')).scripts ?? {}))
      commands.add(script)
    for (const readme of globSync('{README,readme,Readme}.md', { cwd: dir })) {
      const text = readFileSync(join(dir, readme), 'utf8').replaceAll('\r', '')
      for (const [, block] of text.matchAll(/^``` ?(?:sh|bash|shell|zsh|console)\n([^]*?)^```/gm)) {
        const lines = block.replaceAll('\\\n', ' ').split('\n')
        const prompted = lines.filter(line => /^\s*[$>] /.test(line)).map(line => line.trim().slice(2))
        for (const line of prompted.length > 0 ? prompted : lines) commands.add(line.trim())
      }
    }
  }
  return [...commands].filter(command => typeof command === 'string' && command && command[0] !== '#')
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
  printTable('Calls that the rules were tuned on', ['Set', 'Calls', 'Stopped'], sets)
  const times = ['ours', 'peer'].map(who => `${median(results.map(each => each[who].micros)).toFixed(0)} µs`)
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
  printTable('Time for a decision', ['Input', 'stakeout', 'cc-safety-net'], [['median of all', ...times], ...large])
  if (process.env.BENCH_MISSES)
    for (const { set, half, command, ours } of results)
      if (half === 'tuning' && stops(ours.result) !== (set === 'risky')) console.log(set, ours.result.rule, command)
  guard.close()
}
