import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as fc from 'fast-check'
import { markCleared } from '../../evidence/journal/cleared.ts'
import { REPORT_FORMATS } from '../../evidence/report/index.ts'
import { decision, event, finding, HOUR, journal, START, status } from '../support/journal.ts'
import { checkedSarif } from '../support/sarif.ts'
import { scratchDir } from '../support/scratch.ts'
import { render, data, check, copyOf, cellsOf, leak, usual } from './report-support.ts'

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
