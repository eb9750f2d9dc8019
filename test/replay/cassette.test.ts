import assert from 'node:assert/strict'
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import * as fc from 'fast-check'
import { Cassette } from '../../replay/cassette/reader.ts'
import { IgnoredPaths } from '../../replay/differences.ts'
import { listCassettes, viewCassette } from '../../replay/display.ts'
import { canonical, parseExact, roughHash, stringifyExact } from '../../replay/json.ts'
import { Catalogue } from '../../replay/play/catalogue.ts'
import { Shelf } from '../../replay/play/shelf.ts'
import { bodyFrames, lines } from '../../replay/transport/framing.ts'
import { scratchDir } from '../support/scratch.ts'
import { call, cassetteText, client, madeUpToken, said, server, textOf } from './support.ts'

const SEEDED = { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 200) }
const dir = scratchDir()
const path = join(dir, 'tape.jsonl')
process.env.DSH_HOME = dir

function read(text, onExchange?) {
  writeFileSync(path, text)
  return new Cassette(path, onExchange)
}

function shelfOf(entries) {
  const catalogue = new Catalogue(new IgnoredPaths())
  const cassette = read(cassetteText(entries.flat()), catalogue.add)
  const shelf = new Shelf(catalogue, cassette.salt)
  return args => {
    const found = shelf.take({ method: 'tools/call', params: { name: 'tool', arguments: args } })
    return found.exchange ? textOf(cassette.answerOf(found.exchange)) : found
  }
}

const answersOf = cassette => cassette.exchanges.flatMap(each => (each.answer ? textOf(cassette.answerOf(each)) : []))
const whole = cassetteText(['á', 'b', 'c'].flatMap(name => call(name, {}, name)))

test('a byte-order mark, CRLF and blank lines read like a clean file', () => {
  for (const text of [`\uFEFF${whole}`, whole.replaceAll('\n', '\r\n'), `\n${whole}\n\n  \n`, whole.trim()]) {
    const cassette = read(text)
    assert.deepEqual([answersOf(cassette), cassette.problems, cassette.salt], [['á', 'b', 'c'], [], 'salt'])
  }
})

test('cut at any byte, it says so with a line, and keeps every whole exchange', () => {
  const bytes = Buffer.from(whole)
  for (let end = whole.indexOf('\n'); end < bytes.length - 1; end++) {
    const cassette = read(bytes.subarray(0, end))
    const wholeLines = bytes.toString('utf8', 0, end + 1).split('\n').length - 1
    assert.deepEqual(answersOf(cassette), ['á', 'b', 'c'].slice(0, (wholeLines - 1) >> 1))
    assert.ok(cassette.problems.every(({ kind }) => kind === 'cut-off'))
    assert.equal(cassette.problems.at(-1).line, bytes.toString('utf8', 0, end).trim().split('\n').length)
  }
})

test('property: whatever replaces a line is reported there, and the other exchanges stay', () => {
  const odd = fc.oneof(
    fc.string({ minLength: 1 }).map(text => `?${text}`),
    fc.json(),
    fc.jsonValue().map(frame => JSON.stringify({ t: 0, from: 'client', frame })),
  )
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 7 }), odd, (line, junk) => {
      const cassette = read(
        whole
          .split('\n')
          .with(line - 1, junk)
          .join('\n'),
      )
      assert.ok(cassette.problems.some(problem => problem.line === line && problem.kind === 'damaged'))
      assert.deepEqual(
        answersOf(cassette),
        ['á', 'b', 'c'].filter((_, at) => at !== (line - 2) >> 1),
      )
      assert.equal(viewCassette(path).problemCount, cassette.problems.length)
    }),
    SEEDED,
  )
})

test('what is no cassette, of a later version or past the limit is refused by name', () => {
  assert.throws(() => read(''), /is not a cassette: it is empty/)
  assert.throws(() => read('a,b\n'.repeat(1e6)), /is not a cassette: line 1 is not valid JSON/)
  assert.throws(() => read(whole.replace('"v":1', '"v":2')), /line 1 is of version 2\. Update stakeout/)
  assert.throws(() => read(whole + 'x\n'.repeat(1e6)), /over 10000 lines are damaged, from line 9/)
  assert.throws(() => new Cassette(dir), /not a regular file/)
  truncateSync(path, 2 ** 30 + 1)
  assert.throws(() => new Cassette(path), /over the limit of 1024 MiB/)
})

test('a view is a page, redacted again before it is clipped, and a list leaves links out', () => {
  const token = madeUpToken()
  const deep = `{"t":0,"from":"client","frame":{"id":"d","method":"deep","params":${'['.repeat(1e5)}${']'.repeat(1e5)}}}`
  read(
    cassetteText([
      ...call('a', {}, 'A'),
      ...call(token, { [token]: 1 }, `${'x '.repeat(240)}${token} ${'y'.repeat(1e5)}`),
      deep,
    ]),
  )
  const view = viewCassette(path, { offset: 1, limit: 2 })
  assert.deepEqual(
    [view.total, view.exchanges.map(({ line, outcome }) => `${line} ${outcome}`)],
    [3, ['4 result', '6 unanswered']],
  )
  assert.match(view.exchanges[1].params, /not shown: a value is nested/)
  assert.ok(!JSON.stringify(view).includes(token.slice(0, 10)))
  assert.ok(JSON.stringify(view).length < 3000)
  symlinkSync(path, join(dir, 'link.jsonl'))
  assert.deepEqual(
    listCassettes(dir).map(({ name }) => name),
    ['tape.jsonl'],
  )
  assert.deepEqual(listCassettes(join(dir, 'none')), [])
})

test('answers out of order, and equal ids in other sessions, find their own requests', () => {
  const ask = (id, name) => client({ id, method: 'tools/call', params: { name } })
  const answer = (id, text) => server({ id, result: said(text) })
  const other = entry => ({ ...entry, session: 2 })
  const entries = [
    ask(1, 'a'),
    ask('1', 'b'),
    other(ask(1, 'c')),
    answer('1', 'b'),
    other(answer(1, 'c')),
    answer(1, 'a'),
  ]
  assert.deepEqual(answersOf(read(cassetteText(entries))), ['a', 'b', 'c'])
})

const reversed = value =>
  Array.isArray(value)
    ? value.map(reversed)
    : value && typeof value === 'object'
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, each]) => [key, reversed(each)]),
        )
      : value
const small = fc.dictionary(
  fc.constantFrom('a', 'b', '__proto__', 'a/b'),
  fc.constantFrom(1, '1', null, 'null', [], {}, [1], [[1]], { a: 1, b: 2 }),
)

test('property: a call gets exactly the answers of the equal recordings, in order, and then a miss', () => {
  fc.assert(
    fc.property(
      fc.array(small, { minLength: 1, maxLength: 12 }),
      fc.array(small, { maxLength: 5 }),
      (recorded, others) => {
        const take = shelfOf(recorded.map((args, at) => call('tool', args, String(at))))
        const unused = new Map(recorded.entries())
        for (const args of [...others, ...recorded.toReversed()]) {
          const [due] = [...unused].find(([, each]) => isDeepStrictEqual({ ...each }, { ...args })) ?? []
          unused.delete(due)
          const found = take(reversed(args))
          if (due === undefined) assert.ok(found.reason === 'used-up' || found.paths.length > 0)
          else assert.equal(found, String(due))
        }
      },
    ),
    SEEDED,
  )
})

test('among thousands, the nearest recording is the one that differs least', () => {
  const take = shelfOf(Array.from({ length: 3000 }, (_, at) => call('tool', { kind: at % 2, id: at, note: 'old' }, '')))
  const { nearest, paths } = take({ kind: 0, id: 2500, note: 'new' })
  assert.deepEqual([nearest.line, paths], [2 + 2 * 2500, ['/note']])
})

test('property: key order changes neither key nor hash, and long numbers survive', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.bigInt({ min: -(2n ** 80n), max: 2n ** 80n }), (value, number) => {
      assert.deepEqual([canonical(reversed(value)), roughHash(reversed(value))], [canonical(value), roughHash(value)])
      const text = `[${JSON.stringify(value)},${number},"\\":${number}",1e999]`
      assert.equal(stringifyExact(parseExact(text)), text)
    }),
    SEEDED,
  )
})

test('property: lines and events come out the same however the chunks fall', () => {
  const framed = (make, text, size) => {
    const frames = []
    const [framer, bytes] = [make(frame => frames.push(frame)), Buffer.from(text)]
    for (let at = 0; at < bytes.length; at += size) framer.push(bytes.subarray(at, at + size))
    framer.end()
    return frames
  }
  const texts = fc.array(fc.string({ unit: 'grapheme', minLength: 1 }))
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), fc.constantFrom('\n', '\r\n'), (frames, size, end) => {
      assert.deepEqual(framed(lines, frames.join('\n'), size), frames)
      const stream = frames.map(data =>
        [': hello', 'event: other', 'data: no', '', 'id: 1', `data: ${data}`, 'data:2', '', ''].join(end),
      )
      const events = framed(
        onFrame => bodyFrames('text/event-stream; charset=utf-8', onFrame),
        `${stream.join('')}data: cut`,
        size,
      )
      assert.deepEqual(
        events,
        frames.map(data => `${data}\n2`),
      )
    }),
    SEEDED,
  )
})

test('a line past the limit is reported, and the next one is read', () => {
  const seen = []
  const framer = lines(line => seen.push(line))
  const chunk = Buffer.alloc(1 << 20, 'x')
  for (let count = 0; count < 129; count++) framer.push(chunk)
  framer.push(Buffer.from('\nnext\n'))
  assert.deepEqual(seen, [undefined, 'next'])
})
