import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { archiveFindings } from '../../evidence/journal/archive.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { append, journalDir } from '../../evidence/journal/segments.ts'
import { scratchDir } from '../support/scratch.ts'

test('a stream rotates under its cap, keeping the newest lines in order', () => {
  const state = scratchDir()
  const dir = journalDir(state)
  const line = count => `${JSON.stringify({ type: 'shed', v: 1, run: 'r', time: 1, plugin: 'p', count })}\n`
  for (let count = 1; count <= 500; count++) append(dir, 'events', line(count), { segmentBytes: 1000, segments: 3 })
  const sizes = readdirSync(dir).map(name => statSync(join(dir, name)).size)
  assert.deepEqual([sizes.length, sizes.every(size => size <= 1000)], [3, true])
  const counts = [...new JournalReader(state).lines('events')].map(({ count }) => count)
  assert.deepEqual(
    counts,
    Array.from({ length: counts.length }, (_, at) => 501 - counts.length + at),
  )
  assert.ok(counts.length > 28)
})

test('no number of repeats or later warnings pushes a block out of the journal', () => {
  const state = scratchDir()
  const add = line =>
    append(
      join(state, 'journal'),
      'findings',
      `${JSON.stringify({ v: 1, run: 'r', count: 1, ...line })}\n`,
      { segmentBytes: 1000, segments: 2 },
      archiveFindings,
    )
  const finding = (id, decision, time) => ({
    type: 'finding',
    id,
    time,
    plugin: 'p',
    rule: 'tamper',
    decision,
    enforced: false,
    target: id,
    evidence: { summary: id },
  })
  add(finding('grave', 'block', 1))
  add(finding('mild', 'warn', 2))
  for (let time = 3; time <= 200; time++) add({ type: 'repeat', id: 'mild', time })
  const brief = () =>
    new JournalReader(state).findings().map(({ id, time, lastTime, count }) => [id, time, lastTime, count])
  assert.deepEqual(brief(), [
    ['grave', 1, 1, 1],
    ['mild', 2, 200, 199],
  ])
  for (let time = 201; time <= 300; time++) add(finding(`later ${time}`, 'warn', time))
  assert.deepEqual([brief()[0][0], brief().at(-1)[0], brief().length < 25], ['grave', 'later 300', true])
})
