// Reading the journal: long ones against a bare read and parse of the same files, short ones against Node's own start.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { journalDir } from '../../evidence/journal/segments.ts'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { finding, journal, longJournal } from '../support/journal.ts'
import { CLI, NODE, Scratch } from '../support/scratch.ts'
import { inTurns, median, printTable, ratio } from './measure.ts'

const EVENTS = Number(process.env.BENCH_EVENTS ?? 1e6)

const METER = `process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.resourceUsage())))`
const BARE = `
  const fs = require('node:fs')
  for (const name of fs.readdirSync(process.argv[2]))
    for (const line of fs.readFileSync(process.argv[2] + '/' + name, 'utf8').split('\\n')) if (line) JSON.parse(line)`

function userWith(events) {
  const user = new Scratch({ NODE_OPTIONS: '' })
  user.write({ 'meter.cjs': METER, 'bare.cjs': BARE, 'empty.cjs': '' })
  const findings = Array.from({ length: Math.ceil(events / 1000) }, (_, at) => finding({ id: `f${at}` }))
  journal(findings, longJournal(events, user.state))
  return user
}

const measure = user => args => {
  const { status, output } = spawnSync(NODE, ['--require', join(user.root, 'meter.cjs'), ...args], {
    env: user.env,
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  })
  assert.equal(status, 0)
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3])
  return { cpu: (userCPUTime + systemCPUTime) / 1e6, memory: (maxRSS * 1024) / 1e6 }
}

const commands = (lines, more = []) => Object.fromEntries(lines.map(line => [line, [CLI, ...line.split(' '), ...more]]))

async function compare(title, user, bare, setups, rounds) {
  const samples = await inTurns({ bare, ...setups }, rounds, measure(user))
  const middle = (name, key, digits) => median(samples[name].map(each => each[key])).toFixed(digits)
  printTable(
    title,
    ['Command', 'CPU time against bare', 'CPU seconds', 'Peak MB'],
    Object.keys(samples).map(name => [
      name,
      ratio(samples[name], samples.bare, 'cpu'),
      middle(name, 'cpu', 2),
      middle(name, 'memory', 0),
    ]),
  )
}

export async function benchReport() {
  const long = userWith(EVENTS)
  const halves = ['b', 'c'].flatMap(machine => ['--source', longJournal(EVENTS / 2, undefined, machine)])
  const setups = {
    ...commands(REPORT_FORMATS.map(format => `report --format ${format}`)),
    'report --format text, two sources': [CLI, 'report', ...halves],
    'report --format json, two sources': [CLI, 'report', '--format', 'json', ...halves],
    ...commands(['events', 'events --format jsonl', 'events --summary', 'findings']),
  }
  await compare(`${EVENTS} events`, long, [join(long.root, 'bare.cjs'), journalDir(long.state)], setups, 5)

  const short = userWith(100)
  await compare('100 events', short, [join(short.root, 'empty.cjs')], commands(['events', 'findings', 'report']), 21)
}
