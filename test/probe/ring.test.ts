import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { Ring } from '../../probe/ring.ts'

const call = fc.record({
  plugin: fc.constantFrom('a', 'b'),
  target: fc.nat(30).map(String),
  kind: fc.constantFrom('fs.read', 'fs.write'),
})

test('every call is either in an event or counted as shed, and no more than the capacity ever waits', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof({ arbitrary: call, weight: 9 }, fc.boolean()), { maxLength: 400, size: 'max' }),
      steps => {
        const seen = { a: 0, b: 0 }
        let time = 0
        const drain = repeats => {
          const onEvents = events => {
            assert.ok(events.length <= 8)
            for (const { series, count } of events) seen[series.plugin] += count
          }
          ring.drain(repeats, onEvents, (plugin, count) => (seen[plugin] += count))
        }
        const ring = new Ring({
          capacity: 8,
          burst: 12,
          perSecond: 100,
          now: () => time++,
          onRecord() {},
          onFull: () => drain(true),
        })
        for (const step of steps) {
          if (typeof step === 'boolean') drain(step)
          else ring.record(step.plugin, { ...step, op: 'x' }, { flagged: false })
        }
        drain(true)
        const made = plugin => steps.filter(step => step.plugin === plugin).length
        assert.deepEqual(seen, { a: made('a'), b: made('b') })
      },
    ),
    { seed: 7 },
  )
})

test("one plugin's flood of reads sheds neither its other events nor another plugin's", () => {
  const ring = new Ring({ capacity: 99, burst: 2, perSecond: 1, now: () => 0, onRecord() {}, onFull() {} })
  const record = (plugin, kind, target, flagged = false) =>
    ring.record(plugin, { kind, op: 'x', target }, { flagged }) !== undefined
  assert.deepEqual(
    ['1', '2', '3'].map(target => record('a', 'fs.read', target)),
    [true, true, false],
  )
  assert.ok(
    record('a', 'fs.read', '4', true) &&
      record('a', 'fs.write', '4') &&
      record('a', 'code.eval', '4') &&
      record('b', 'fs.read', '4'),
  )
})
