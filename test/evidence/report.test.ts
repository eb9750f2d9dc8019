import assert from 'node:assert/strict'
import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import fc from 'fast-check'
import { markCleared } from '../../evidence/journal/cleared.ts'
import { JournalReader } from '../../evidence/journal/reader.ts'
import { CAPS, journalDir, segmentsOf } from '../../evidence/journal/segments.ts'
import { isoTime } from '../../evidence/render/iso-time.ts'
import { renderReport, REPORT_FORMATS } from '../../evidence/report/index.ts'
import { SeenLines } from '../../evidence/report/seen-lines.ts'
import {
  decision,
  event,
  finding,
  HOUR,
  journal,
  longJournal,
  repeat,
  shed,
  START,
  status,
} from '../support/journal.ts'
import { checkedSarif } from '../support/sarif.ts'
import { scratchDir } from '../support/scratch.ts'

const render = (states, format, filter = {}, medium = 'pipe') =>
  [...renderReport([states].flat(), filter, format, medium)].join('')
const data = (states, filter?) => JSON.parse(render(states, 'json', filter))
const check = (property, numRuns = 60) => fc.assert(property, { seed: 7, numRuns })
const copyOf = state => {
  const copy = scratchDir()
  cpSync(state, copy, { recursive: true })
  return copy
}

/** Rows as a spreadsheet reads them, where a quote counts only at the start of a cell. */
function cellsOf(csv, separator = ',') {
  const cell = new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)")?([^${separator}]*)`, 'g')
  return csv
    .trimEnd()
    .split('\n')
    .map(row => [...row.matchAll(cell)].map(([, quoted = '', rest]) => quoted.replaceAll('""', '"') + rest))
}

const leak = finding({
  ...{ id: 'f2', plugin: 'q', rule: 'secret-leak', decision: 'block', enforced: true, target: 'collect.example.net' },
  ...{ time: START + HOUR, run: 'run-2', evidence: { summary: 'sends A_KEY away', site: '/plugins/q/lib/a b.js:13' } },
})
const refusal = decision({ decision: 'block', enforced: true, rules: ['files/wipe'], reason: 'Deletes it all.' })
const usual = journal([
  ...[status(), event({ count: 3 }), shed({ count: 40 }), finding(), decision(), refusal, leak],
  status({ run: 'run-2', time: START + HOUR, plugins: [{ name: 'q', dir: '/plugins/q' }] }),
  event({ run: 'run-2', time: START + HOUR, plugin: 'q', kind: 'net.send', target: leak.target, flagged: true }),
  decision({ run: 'run-2', time: START + HOUR, session: 'session-2', callId: 'own', owner: 'q' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'child', parentSession: 'session-2', callId: 'child' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'grandchild', parentSession: 'child', callId: 'grandchild' }),
  decision({ run: 'run-2', time: START + HOUR, session: 'session-3', callId: 'neighbour' }),
  repeat({ time: START + 2 * HOUR, count: 5 }),
])

describe('the formats', () => {
  for (const format of REPORT_FORMATS) {
    test(`${format} holds the findings, worst first, and the tool decisions`, () => {
      const text = render(usual, format)
      const places = ['sends A', 'changes a start-up file', 'Deletes it all.'].map(part => text.indexOf(part))
      assert.ok(places[0] >= 0 && places[0] < places[1] && places[1] < places[2], String(places))
    })
  }

  test('JSON holds every event as "stakeout events" prints it, and totals that agree', () => {
    const { events, decisions, totals, worst, plugins, destinations, runs } = data(usual)
    assert.deepEqual(events[0], {
      ...{ time: new Date(START).toISOString(), plugin: 'p', kind: 'fs.read', target: '/work/a.txt', count: 3 },
      ...{ op: 'readFile', run: 'run-1', source: 'local' },
    })
    assert.deepEqual(totals, {
      ...{ events: 2, calls: 4, shed: 40, findings: 2, duplicates: 0, damaged: 0, newer: 0 },
      decisions: { allow: 5, warn: 0, require_approval: 0, block: 1 },
    })
    assert.deepEqual([events.length, decisions.length, runs.length, worst], [2, 6, 2, 'block'])
    assert.deepEqual(
      plugins.map(({ plugin, level, findings }) => `${plugin} ${level} ${findings}`),
      ['q held f2', 'p review f1'],
    )
    assert.deepEqual(destinations, [{ plugin: 'q', host: leak.target, calls: 1, flagged: true }])
  })

  test('CSV has a full row for each finding, decision and event, and a saved one says that it is UTF-8', () => {
    const [head, ...rows] = cellsOf(render(usual, 'csv'))
    const records = rows.map(row => Object.fromEntries(row.map((cell, at) => [head[at], cell])))
    assert.deepEqual([rows.length, new Set(rows.map(row => row.length))], [10, new Set([head.length])])
    const pick = (at, ...keys) => keys.map(key => records[at][key]).join(' ')
    assert.equal(pick(0, 'type', 'plugin', 'rule', 'enforced', 'id', 'cleared'), 'finding q secret-leak true f2 false')
    assert.equal(pick(3, 'type', 'target', 'decision', 'session'), 'decision bash block session-1')
    assert.equal(pick(9, 'type', 'kind', 'flagged', 'enforced', 'run'), 'event net.send true false run-2')
    assert.equal(render(usual, 'csv', {}, 'file'), `\uFEFF${render(usual, 'csv')}`)
  })

  test("SARIF validates, points into the plugin's folder and marks what was cleared", () => {
    const state = copyOf(usual)
    markCleared(state, ['f1'], START + 3 * HOUR)
    const { results } = checkedSarif(render(state, 'sarif')).runs[0]
    assert.deepEqual(
      results.map(({ ruleId, level, locations: [{ physicalLocation: at }], occurrenceCount, suppressions }) =>
        [ruleId, level, at.artifactLocation.uri, at.region.startLine, occurrenceCount, suppressions.length].join(' '),
      ),
      [
        'secret-leak error lib/a%20b.js 13 1 0',
        'persistence warning package.json 1 6 1',
        'files/wipe error package.json 1 1 0',
      ],
    )
  })

  test('an empty journal, and one with gaps, do not read as a clean bill', () => {
    const heading = lines => render(journal(lines), 'text').split('\n')[0]
    assert.deepEqual([[], [status({ coverage: 'partial' })], [status()]].map(heading), [
      'Nothing is recorded',
      'No open findings, but the record has gaps',
      'No open findings',
    ])
    assert.deepEqual(checkedSarif(render(scratchDir(), 'sarif')).runs[0].results, [])
    assert.deepEqual(data(scratchDir()).events, [])
  })

  test('only a terminal gets colour', () => {
    assert.ok(render(usual, 'text', {}, 'terminal').includes('\u001b[1m'))
    assert.ok(!render(usual, 'text').includes('\u001b'))
  })
})

describe("a plugin's text stays text", () => {
  const PIECES = [
    ...['\u001b[2J', '\u009b', '\u202E', '\u2028', '\r', '\n', '\t', '\0', '\ud800', '\uFEFF', '密', '😀', ' ', '\\'],
    ...[
      '=1+1',
      '+A1',
      '-2',
      '@SUM(A1)',
      '＝1',
      ';',
      ',',
      '"',
      "'",
      '|',
      '`',
      '{0}',
      '}',
      '# ',
      '1. ',
      '__proto__',
      '../',
    ],
    ...['<script>', '</td>', '<img src=x>', '&lt;', '[a](https://a.example.net)', 'https://b.example.net', 'a'],
  ]
  const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 5 }).map(parts => parts.join(''))
  const journalOf = text =>
    journal([
      status({ run: text, profile: text, plugins: [{ name: text, dir: text }], gaps: [text], problems: [text] }),
      event({ run: text, plugin: text, kind: 'net.send', target: text, op: text, program: text }),
      finding({
        id: text,
        plugin: text,
        rule: text,
        target: text,
        evidence: { summary: text, site: `${text}/${text}:1` },
      }),
      decision({ decision: 'warn', tool: text, owner: text, session: text, callId: text, rules: [text], reason: text }),
    ])
  const forAll = verify => check(fc.property(hostile, text => void verify(journalOf(text), text)))

  test('no format carries a control character', () =>
    forAll(state => {
      for (const format of REPORT_FORMATS)
        assert.doesNotMatch(render(state, format).replaceAll('\n', ''), /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/u)
    }))

  test('JSON gives it back exactly, and SARIF validates', () =>
    forAll((state, text) => {
      const { events, findings, decisions } = data(state)
      assert.deepEqual([events[0].target, events[0].program, findings[0].rule, decisions[0].tool], Array(4).fill(text))
      assert.equal(checkedSarif(render(state, 'sarif')).runs[0].results.length, 2)
    }))

  test('no cell of the CSV is a formula, at commas or at semicolons, and no row is added', () =>
    forAll(state => {
      const csv = render(state, 'csv')
      assert.deepEqual(
        cellsOf(csv).map(row => row.length),
        [19, 19, 19, 19],
      )
      for (const cell of [...cellsOf(csv), ...cellsOf(csv, ';')].flat()) assert.doesNotMatch(cell, /^\s*[=+\-@＝]/)
    }))

  test('HTML and Markdown keep the shape that they have for a plain name', () => {
    // A second source leaves the standings out, which some names cannot have.
    const [plain, nothing] = [journalOf('plain'), scratchDir()]
    const tags = state => render([state, nothing], 'html').match(/<\/?\w+/g)
    const marks = state =>
      render([state, nothing], 'markdown')
        .replace(/\\./g, '')
        .match(/^#+ |^- |^\d+\. |[|<>[\]`]|:\/\//gm)
    forAll(state => assert.deepEqual([tags(state), marks(state)], [tags(plain), marks(plain)]))
  })
})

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
