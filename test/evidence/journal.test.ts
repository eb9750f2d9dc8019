import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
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
