// Floods a running `dsh web` for ten minutes, or BENCH_MINUTES, and weighs it as it goes.
import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { snoop, troubledHost } from '../faults/support.ts'
import { chatWith } from '../support/chat.ts'
import { printTable } from './measure.ts'

const megabytes = bytes => `${(bytes / 1e6).toFixed(1)} MB`

export async function benchSoak() {
  const minutes = Number(process.env.BENCH_MINUTES ?? 10)
  const dsh = await troubledHost('web')
  dsh.patience = (minutes + 5) * 60_000
  const chat = await chatWith(dsh, { NODE_OPTIONS: `${dsh.env.NODE_OPTIONS} --expose-gc` })
  const journal = join(dsh.state, 'journal')
  const rows = []
  let calls = 0
  await chat.turn([snoop('a')])
  for (let fifth = 1; fifth <= 5; fifth++) {
    const { results } = await chat.turn([{ name: 'flood', args: { ms: minutes * 12_000 } }, { name: 'weigh' }])
    calls += Number(results[0])
    const { heapUsed, rss } = JSON.parse(results[1])
    const stored = readdirSync(journal).reduce((sum, name) => sum + statSync(join(journal, name)).size, 0)
    rows.push([(fifth * minutes) / 5, calls.toLocaleString('en'), ...[heapUsed, rss, stored].map(megabytes)])
  }
  await chat.turn([snoop('b')])
  assert.deepEqual([(await chat.stop()).code, (await dsh.findings()).length], [0, 2])
  printTable('A flood of calls on distinct paths', ['Minutes', 'Calls', 'Heap', 'RSS', 'Journal'], rows)
}
