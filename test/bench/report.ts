// Reading a long journal, against a bare read and parse of the same files.
import { journalDir } from '../../evidence/journal/segments.ts'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { finding, journal, longJournal } from '../support/journal.ts'
import { CLI, Scratch } from '../support/scratch.ts'
import { commands, compare } from './meter.ts'

const EVENTS = Number(process.env.BENCH_EVENTS ?? 1e6)

const BARE = `
  const fs = require('node:fs')
  for (const name of fs.readdirSync(process.argv[2]))
    for (const line of fs.readFileSync(process.argv[2] + '/' + name, 'utf8').split('\\n')) if (line) JSON.parse(line)`

export async function benchReport() {
  const user = new Scratch()
  const findings = Array.from({ length: Math.ceil(EVENTS / 1000) }, (_, at) => finding({ id: `f${at}` }))
  journal(findings, longJournal(EVENTS, user.state))
  const halves = ['b', 'c'].flatMap(machine => ['--source', longJournal(EVENTS / 2, undefined, machine)])
  const setups = {
    ...commands(REPORT_FORMATS.map(format => `report --format ${format}`)),
    'report --format text, two sources': [CLI, 'report', ...halves],
    'report --format json, two sources': [CLI, 'report', '--format', 'json', ...halves],
    ...commands(['events', 'events --format jsonl', 'events --summary', 'findings']),
  }
  await compare(`${EVENTS} events`, user, setups, 5, BARE, [journalDir(user.state)])
}
