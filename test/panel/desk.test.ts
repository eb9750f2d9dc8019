import assert from 'node:assert/strict'
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { journalDir } from '../../evidence/journal/segments.ts'
import { shellWord } from '../../evidence/text.ts'
import { KINDS, RULES } from '../../evidence/words.ts'
import { judgeContract } from '../../judge/contracts.ts'
import { allowanceIn } from '../../plugin/contracts/allowance.ts'
import { activityOf } from '../../plugin/panel/desk/activity.ts'
import { Flows } from '../../plugin/panel/desk/flows.ts'
import { allowsMore, LIMITED } from '../../plugin/panel/desk/grants.ts'
import { History } from '../../plugin/panel/desk/history.ts'
import { wordingFor } from '../../plugin/panel/page/words/wording.ts'
import { scratchDir } from '../support/scratch.ts'
import { lineOf, record } from './journal.ts'

const holds = (property, numRuns = 200) => fc.assert(property, { seed: 7, numRuns })
const maybe = arbitrary => fc.option(arbitrary, { nil: undefined })
const all = { filter: {}, offset: 0, limit: 200 }

function caughtUp({ events }) {
  events.look()
  assert.ok(events.advance(Infinity))
  return events
}

function journal() {
  const state = scratchDir()
  mkdirSync(journalDir(state))
  return { state, history: new History(state), file: n => join(journalDir(state), `events-00000${n}.jsonl`) }
}

const word = fc.string({ unit: fc.constantFrom('a', 'B', 'é', 'É', '密', '😀', '"', '\\', '\n', '/'), maxLength: 4 })
const event = fc.record({
  time: fc.nat(1000),
  plugin: fc.constantFrom('a', 'b', '__proto__'),
  kind: fc.constantFrom(...KINDS.slice(0, 3)),
  target: word,
  count: fc.integer({ min: 1, max: 9 }),
  flagged: fc.boolean(),
})

test('the index finds what a reading of every line finds, however the bytes arrive', () => {
  const filter = fc.record({
    plugin: maybe(fc.constantFrom('a', '__proto__')),
    kind: maybe(fc.constant('fs.read')),
    marked: maybe(fc.boolean()),
    text: maybe(word.map(text => [...text].slice(0, 2).join(''))),
    since: maybe(fc.nat(300)),
    until: maybe(fc.nat(3000)),
  })
  const files = fc.array(fc.array(event, { maxLength: 30, size: 'max' }), { minLength: 1, maxLength: 3 })
  const { state, file } = journal()
  holds(
    fc.property(files, fc.array(fc.nat(900)), filter, fc.nat(5), fc.nat(20), (parts, cuts, filter, offset, limit) => {
      for (const n of [1, 2, 3]) rmSync(file(n), { force: true })
      const history = new History(state)
      const lines = parts.map(part => part.map(fields => lineOf('event', fields)))
      for (const [n, part] of lines.entries()) {
        let rest = Buffer.from(part.map(line => `${JSON.stringify(line)}\n`).join(''))
        for (const cut of [...cuts, Infinity]) {
          appendFileSync(file(n + 1), rest.subarray(0, cut))
          rest = rest.subarray(cut)
          caughtUp(history).slice({ filter, offset, limit })
        }
      }
      const { plugin, kind, marked, text = '', since = 0, until = Infinity } = filter
      const expected = lines
        .flat()
        .filter(line => (plugin ?? line.plugin) === line.plugin && (kind ?? line.kind) === line.kind)
        .filter(line => (!marked || line.flagged) && line.time >= since && line.time < until)
        .filter(line => line.target.toLowerCase().includes(text.toLowerCase()))
        .reverse()
      const { total, rows } = history.events.slice({ filter, offset, limit })
      assert.deepEqual([total, rows], [expected.length, expected.slice(offset, offset + limit)])
      assert.equal(history.events.reader.damaged, 0)
    }),
  )
})

test('rows stay in place while more arrive, and those are counted', () => {
  const { state, history } = journal()
  record(state, 'event', { target: 'first' })
  const { latest } = caughtUp(history).slice(all)
  record(state, 'event', { target: 'second' }, { target: 'third' })
  const { total, newer, rows } = caughtUp(history).slice({ ...all, upTo: latest })
  assert.deepEqual([total, newer, rows[0].target], [1, 2, 'first'])
})

test('damaged, later and overlong lines are skipped, and removed or shortened files are let go', () => {
  const { history, file } = journal()
  const line = (target, more?) => `${JSON.stringify(lineOf('event', { target, ...more }))}\n`
  const targets = () =>
    caughtUp(history)
      .slice(all)
      .rows.map(({ target }) => target)
  writeFileSync(file(1), `${line('a')}{"torn\n${line('later', { v: 2 })}${'x'.repeat(1_200_000)}\n${line('b')}`)
  writeFileSync(file(2), line('c') + line('d'))
  mkdirSync(file(3))
  assert.deepEqual(targets(), ['d', 'c', 'b', 'a'])
  assert.deepEqual([history.events.reader.damaged, history.events.reader.newer], [2, 1])
  rmSync(file(1))
  assert.deepEqual(history.events.slice(all).rows.slice(2), [null, null])
  writeFileSync(file(2), line('e'))
  assert.deepEqual(targets(), ['e'])
  assert.equal(history.events.progress, 1)
})

test('the bars hold every call once, in a bounded number of steps, whatever the times', () => {
  const time = fc.oneof(fc.nat(1e6), fc.integer({ min: 1.7e12, max: 1.8e12 }), fc.constant(8.64e15))
  const { state, file } = journal()
  holds(
    fc.property(fc.array(fc.tuple(event, time), { minLength: 1 }), pairs => {
      rmSync(file(1), { force: true })
      record(state, 'event', ...pairs.map(([fields, time]) => ({ ...fields, time })))
      const { buckets } = activityOf(caughtUp(new History(state)), [], {})
      const sum = numbers => numbers.reduce((a, b) => a + b, 0)
      assert.ok(buckets.length <= 62)
      assert.equal(sum(buckets.map(({ calls }) => calls)), sum(pairs.map(([{ count }]) => count)))
    }),
    60,
  )
})

test('no crowd of hosts hides the one that a secret went to', () => {
  const flows = new Flows()
  for (let n = 0; n < 5000; n++) flows.add(lineOf('event', { kind: 'net.send', target: `h${n}.example.org`, count: 9 }))
  const leak = lineOf('finding', {
    rule: 'secret-leak',
    target: 'x.example.net',
    enforced: true,
    evidence: { secret: 'KEY' },
  })
  const {
    flows: [first],
    moreFlows,
  } = flows.top([leak])
  assert.deepEqual([first.host, first.secrets, first.blocked], ['x.example.net', ['KEY'], true])
  assert.ok(moreFlows > 900)
})

test('limits that are said to allow no more let through no call that the old ones stopped', () => {
  const HOSTS = ['a.example.org', 'b.a.example.org', 'example.net']
  const PATHS = ['/a', '/a/b', '/c']
  const some = items => maybe(fc.subarray(items))
  const limits = fc.record({
    capabilities: some([...LIMITED]),
    hosts: some([...HOSTS, '*.example.org', '*.a.example.org', '*']),
    paths: maybe(fc.record({ read: some(PATHS), write: some(PATHS) })),
    programs: some(['git', 'sh']),
  })
  const calls = KINDS.flatMap(kind =>
    [...HOSTS, ...PATHS, 'git', 'sh', 'other'].map(target => ({ kind, op: 'op', target, program: target })),
  )
  const stops = (terms, call) => judgeContract(call, { terms, dir: '/plugin' }).length > 0
  let narrower = 0
  holds(
    fc.property(limits, limits, fc.subarray(['capabilities', 'hosts', 'paths', 'programs']), (current, other, keys) => {
      const next = { ...current, ...Object.fromEntries(keys.map(key => [key, other[key]])) }
      if (allowsMore(next, current)) return
      narrower += Math.min(1, keys.length)
      for (const call of calls) assert.ok(!stops(current, call) || stops(next, call), JSON.stringify(call))
    }),
    1000,
  )
  assert.ok(narrower > 50)
})

test("a finding's allowance is read back exactly, and only for its own plugin", () => {
  const text = fc.string({ unit: fc.constantFrom("'", '\\', ' ', '\n', '"', '$', 'a', '--host'), minLength: 1 })
  holds(
    fc.property(text, text, (plugin, target) => {
      const allow = ['stakeout', 'contract', 'allow', plugin, '--rule', 'persistence', '--target', target]
      const evidence = { allow: allow.map(shellWord).join(' ') }
      assert.deepEqual(allowanceIn({ plugin, evidence }), { rule: 'persistence', target })
      assert.equal(allowanceIn({ plugin: `${plugin}x`, evidence }), undefined)
    }),
  )
})

test('every rule has a title and a next step in both languages, and any other rule has a general one', () => {
  const [english, chinese] = [wordingFor('en-GB'), wordingFor('zh-CN')]
  for (const rule of RULES) {
    assert.notEqual(english.rule(rule).title, rule)
    assert.match(chinese.rule(rule).next, /\p{Script=Han}/u)
  }
  assert.deepEqual(english.rule('constructor'), { title: 'constructor', next: english.finding.next })
})
