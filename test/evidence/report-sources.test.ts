import assert from 'node:assert/strict'
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import * as fc from 'fast-check'
import { markCleared } from '../../evidence/journal/cleared.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { CAPS, journalDir, segmentsOf } from '../../evidence/journal/segments.ts'
import { isoTime } from '../../evidence/render/iso-time.ts'
import { renderReport, REPORT_FORMATS } from '../../evidence/report/index.ts'
import { SeenLines } from '../../evidence/report/seen-lines.ts'
import { event, finding, HOUR, journal, longJournal, repeat, START } from '../support/journal.ts'
import { render, data, check, copyOf, usual } from './report-support.ts'

describe('the filters', () => {
  const brief = filter => {
    const { findings, events, decisions } = data(usual, filter)
    return [
      findings.map(({ id, count }) => `${id}×${count}`),
      events.map(({ plugin }) => plugin),
      decisions.map(({ callId }) => callId),
    ].map(String)
  }

  test('a period counts what happened within it, a repeat of an earlier finding included', () => {
    assert.deepEqual(brief({ until: START + HOUR }), ['f1×1', 'p', 'call-1,call-1'])
    assert.deepEqual(brief({ since: START + HOUR + 1 }), ['f1×5', '', ''])
    assert.throws(() => brief({ since: START, until: START }), /period is empty/)
  })

  test("a plugin has its events, its findings and its tools' calls", () => {
    assert.deepEqual(brief({ plugin: 'q' }), ['f2×1', 'q', 'own'])
    assert.deepEqual(brief({ plugin: 'absent' }), ['', '', ''])
  })

  test("a session has its own and its subagents' calls and the run that held it, and a run has all of its sessions", () => {
    assert.deepEqual(brief({ session: 'session-2' }), ['f2×1', 'q', 'own,child,grandchild'])
    assert.deepEqual(brief({ session: 'run-2' }), ['f2×1', 'q', 'own,child,grandchild,neighbour'])
    assert.equal(data(journal([event({ run: 'only-events' })]), { session: 'only-events' }).events.length, 1)
    assert.throws(() => brief({ session: 'run' }), /no session or run "run"/)
  })
})

describe('merging', () => {
  test('a copy adds only duplicates, and rotated files are read', () => {
    const lines = Array.from({ length: 60 }, (_, at) => event({ target: `/work/${at}` }))
    const older = journal([...lines.slice(0, 40), finding()], undefined, { segmentBytes: 1000, segments: 99 })
    const newer = journal([...lines.slice(30), finding(), repeat()])
    assert.ok(segmentsOf(journalDir(older), 'events').length > 3)
    const { events, findings, totals, sources } = data([older, newer])
    assert.deepEqual(
      events.map(({ target }) => target),
      lines.map(({ target }) => target),
    )
    assert.deepEqual([findings[0].count, findings[0].sources, totals.duplicates], [2, [older, newer], 11])
    assert.deepEqual(
      sources.map(({ lines, duplicates }) => [lines, duplicates]),
      [
        [41, 0],
        [32, 11],
      ],
    )
  })

  test('each line counts as often as the source with the most of it has it', () =>
    check(
      fc.property(fc.array(fc.array(fc.nat(900), { size: 'xlarge', maxLength: 2500 }), { maxLength: 4 }), sources => {
        const seen = new SeenLines()
        const most = new Map()
        for (const numbers of sources) {
          seen.nextSource()
          const here = new Map()
          for (const number of numbers) {
            here.set(number, (here.get(number) ?? 0) + 1)
            assert.equal(
              seen.isCopy(`${'密'.repeat(number % 9)}${number}`),
              here.get(number) <= (most.get(number) ?? 0),
            )
          }
          for (const [number, count] of here) most.set(number, Math.max(count, most.get(number) ?? 0))
        }
      }),
    ))

  test("a review on one machine leaves another's finding open, but covers a backup of its own", () => {
    const [here, backup, there] = [[finding()], [finding()], [finding({ run: 'elsewhere' })]].map(each => journal(each))
    markCleared(here, ['f1'], START + HOUR)
    const cleared = (...states) => data(states).findings[0].cleared
    assert.deepEqual([cleared(backup, here), cleared(here, backup), cleared(here, there)], [true, true, false])
  })

  test('damaged and later lines are counted, and the lines around them are kept', () => {
    const state = journal([event()])
    const [file] = segmentsOf(journalDir(state), 'events')
    const bad = ['{"type":"ev', 'null', '\0'.repeat(5_000_000), JSON.stringify(event({ count: 'x' })), '{"v":2}', '']
    appendFileSync(file, `${bad.join('\n')}\n${JSON.stringify(event())}\n{"type":"event","v":1`)
    const { totals } = data([state, usual])
    assert.deepEqual([totals.events, totals.damaged, totals.newer], [4, 5, 1])
    assert.match(render(state, 'text'), /Skipped 5 damaged lines/)
  })

  for (const encoding of ['utf8', 'utf16le']) {
    test(`a copy saved in ${encoding} with a byte-order mark and CRLF is the same journal`, () => {
      const clean = journal(
        Array.from({ length: 400 }, (_, at) => event({ target: `/工作/😀${at}` })),
        copyOf(usual),
      )
      const saved = copyOf(clean)
      for (const name of readdirSync(journalDir(saved))) {
        const path = join(journalDir(saved), name)
        writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`, encoding)
      }
      assert.equal(render(saved, 'json'), render(clean, 'json'))
      assert.equal(data([clean, saved]).totals.duplicates, data(clean).sources[0].lines)
    })
  }

  test('whatever bytes are spliced into a journal, every format is still written', () =>
    check(
      fc.property(
        fc.nat(),
        fc.nat(),
        fc.nat(30),
        fc.string({ unit: 'binary', maxLength: 8 }),
        (which, at, cut, junk) => {
          const state = copyOf(usual)
          const names = readdirSync(journalDir(state))
          const path = join(journalDir(state), names[which % names.length])
          const text = readFileSync(path, 'utf8')
          writeFileSync(path, text.slice(0, at % text.length) + junk + text.slice((at % text.length) + cut))
          for (const format of REPORT_FORMATS) assert.ok(render(state, format).length > 0)
          const { lines, damaged, newer } = data(state).sources[0]
          assert.ok(lines + damaged + newer >= 13)
        },
      ),
    ))
})

describe('long journals', () => {
  const state = longJournal(20_000)

  test('one journal has room for a million events', () => {
    const files = segmentsOf(journalDir(state), 'events')
    const bytesEach = files.reduce((sum, file) => sum + readFileSync(file).length, 0) / 20_000
    assert.ok((CAPS.events.segments - 1) * CAPS.events.segmentBytes > 1.5 * bytesEach * 1e6)
  })

  test('the events come in small pieces, before the journal has been read to its end', () => {
    for (const format of ['json', 'csv']) {
      const pieces = [...renderReport([state], {}, format)]
      assert.ok(pieces.length > 100 && pieces.every(piece => piece.length < 100_000))
    }
  })

  test('lines are checked alike before and after the schema is compiled', () => {
    const reader = new JournalReader(
      journal([event({ kind: 'other' }), event({ time: -1 }), event({ more: 1 })], copyOf(state)),
    )
    const lines = [...reader.lines('events')]
    assert.deepEqual([lines.length, reader.damaged, lines.at(-1)], [20_001, 2, event()])
  })

  test('the chart and the hosts lose no call', () => {
    const hosts = Array.from({ length: 600 }, (_, at) => event({ kind: 'dns.query', target: `${at}.example.net` }))
    const pieces = renderReport(
      [journal([...hosts, { ...hosts[0], target: 'last', flagged: true }], copyOf(state))],
      {},
      'text',
    )
    let step
    while (!(step = pieces.next()).done);
    const { timeline, contacts } = step.value
    const sum = items => items.reduce((total, { calls }) => total + calls, 0)
    assert.deepEqual([sum(timeline), sum(contacts), contacts[0].host], [20_601, 2500 + 601, 'last'])
  })
})

test('the quick ISO time is the standard one', () =>
  check(
    fc.property(fc.double({ min: 0, max: 8.64e15, noNaN: true }), fc.nat(1500), (time, later) => {
      for (const each of [time, Math.min(time + later, 8.64e15), START + later])
        assert.equal(isoTime(each), new Date(each).toISOString())
    }),
    500,
  ))
