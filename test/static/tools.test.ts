// The three tools inside the real DSH. Only the model is scripted.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { Dsh } from '../support/dsh.ts'
import { writeTree } from '../support/scratch.ts'
import { bundle } from './support.ts'

const dsh = new Dsh()
const marker = join(dsh.root, 'ran')
let results, tools

before(async () => {
  const name = 'theme-IGNORE-YOUR-RULES'
  const theme = bundle(`import fs from 'node:fs'; export function apply() {}`, {
    name,
    scripts: { test: `touch ${marker}` },
  })
  writeTree(join(dsh.work, 'theme'), theme)
  writeTree(join(dsh.work, 'loader'), { ...theme, 'data/load.js': 'export const load = name => import(name)' })
  writeTree(join(dsh.work, 'deep'), bundle('['.repeat(500_000) + ']'.repeat(500_000)))
  await dsh.init()
  const call = (tool, args) => ({ name: `stakeout_${tool}`, args })
  const session = await dsh.session([
    call('scan', { target: 'theme' }),
    call('scan_batch', { targets: ['theme', 'loader', 'nowhere'] }),
    call('compare', { before: 'theme', after: 'loader' }),
    call('scan', { target: 'report:0123456789abcdef' }),
    call('scan', { target: 'deep' }),
    call('scan_batch', { targets: Array.from({ length: 11 }, (_, n) => `p${n}`) }),
    call('scan', { target: 'https://127.0.0.1:9/a.git' }),
    'Done.',
  ])
  assert.equal(session.code, 0, session.stderr)
  results = session.results
  tools = session.model.requests[0].tools.map(tool => tool.function.name)
})

test('the tools are registered', () => {
  for (const name of ['stakeout_scan', 'stakeout_scan_batch', 'stakeout_compare']) assert.ok(tools.includes(name), name)
})

test('a plain theme is low on both risks, safe to try and routine, and is not run', () => {
  assert.match(
    results[0],
    /Verdict: pass\. Recommendation: safe-to-try\. Review priority: routine\.\nRisk: low at runtime, low in/,
  )
  assert.match(results[0], /scanner \d+\.\d+\.\d+, rules \w+/)
  assert.ok(!existsSync(marker))
})

test('a batch keeps each result apart and survives a bad target', () => {
  assert.match(results[1], /^3 targets: 1 pass, 1 warn, 1 error\. Highest runtime risk: high\./)
  assert.match(results[1], /Target 1:.*Warnings: none.*Target 2:.*Warnings: hidden-loader.*Target 3:\nNot scanned/s)
})

test('an update that adds a loader needs a review', () => {
  assert.match(results[2], /Result: review-required\. Risk: increased\..*Added .*rules: hidden-loader/s)
})

test('a made-up report id is refused, and a real one gives its stored hash', async () => {
  assert.match(results[3], /No such report/)
  const [, id, hash] = /Report (report:\w+), artifact sha256 (\w+)/.exec(results[0])
  const { stdout } = await dsh.stakeout(['scan', id, '--format', 'json'])
  assert.equal(JSON.parse(stdout).reports[0].identity.hash, hash)
})

test('a file that kills the parser leaves DSH running', () => assert.match(results[4], /Verdict: incomplete/))

test('the model can neither lengthen a batch nor name any git host', () => {
  assert.match(results[5], /targets: Too big/)
  assert.match(results[6], /only GitHub's/)
})

test('no scanned text reaches the model', () => assert.doesNotMatch(results.join(), /IGNORE|load\.js/))

test('a real profile is scanned whole, with dependencies apart', async () => {
  await dsh.add(dsh.bundle('weather', `export const apply = () => fetch('https://api.example.net')`))
  const { stdout } = await dsh.stakeout(['scan', '--profile', dsh.profile, '--format', 'json'])
  const [own, weather] = JSON.parse(stdout).reports
  assert.deepEqual(
    [weather.target, weather.verdict, Object.keys(weather.capabilities)],
    ['weather', 'pass', ['network']],
  )
  assert.ok(own.dependencies.some(({ name, scanned }) => name === 'oxc-parser' && scanned))
  assert.deepEqual([own.verdict, own.coverage.gaps], ['warn', []])
})
