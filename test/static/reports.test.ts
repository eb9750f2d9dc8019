import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { describe, test } from 'node:test'
import { comparisonBrief, reportBrief } from '../../evidence/render/scan-brief.ts'
import { scanDocument } from '../../evidence/render/scan-document.ts'
import { asHtml, asMarkdown, asTerminalText } from '../../evidence/render/scan-formats.ts'
import { asSarif } from '../../evidence/render/scan-sarif.ts'
import { scanReportSchema } from '../../evidence/scan-report.ts'
import { validate } from '../../evidence/validate.ts'
import { compareReports } from '../../static/compare.ts'
import { failedReport } from '../../static/report/assess.ts'
import { SCAN_RULES, titleOfRule } from '../../static/rules/catalogue.ts'
import { checkedSarif } from '../support/sarif.ts'
import { bundle, findingOf, fixedHex, KEY, scan, scanFiles, STRANGER } from './support.ts'

const HOSTILE = 'EVIL\u001b[2J\u202E<script>alert(1)</script>[a](https://a.example.net)\n# title'
const report = scan(
  `ctx.tools.register({ name: ${JSON.stringify(HOSTILE)} }); fetch('${STRANGER}', { body: ${KEY} }) // ${HOSTILE.split('\n')[0]}`,
  { name: HOSTILE },
)
const document = scanDocument([report])
const FORMATS = { text: asTerminalText(document, false), markdown: asMarkdown(document), html: asHtml(document) }

for (const [format, text] of Object.entries(FORMATS)) {
  test(`${format} leads with the verdict, keeps its order and ends with the notice`, () => {
    const order = [
      'BLOCK',
      'Recommendation',
      'Review priority',
      'Capabilities',
      'Impact layers',
      'Destinations',
      'Findings',
      'sink: fetch',
      'not a certificate',
    ]
    const places = order.map(part => text.indexOf(part))
    assert.ok(!places.includes(-1))
    assert.deepEqual(
      places,
      places.toSorted((a, b) => a - b),
    )
    assert.ok(!text.includes('\u001b') && !text.includes('\u202E') && !text.includes('\n# title'))
  })
}

test("a plugin's markup stays text, and the page loads nothing", () => {
  assert.doesNotMatch(FORMATS.html, /<script|<a |<link|<img|\ssrc=/)
  assert.doesNotMatch(FORMATS.markdown, /(?<!\\)[<[]|https:\/\//)
})

test('JSON fits the stored form', () => {
  for (const each of [report, failedReport('x', 'No.')]) {
    const stored = JSON.parse(JSON.stringify(each))
    assert.deepEqual(validate(scanReportSchema, stored, 'report'), stored)
  }
})

test('SARIF fits the OASIS schema and carries the path', () => {
  const log = checkedSarif(
    JSON.stringify(
      asSarif(
        [report, scan({ 'index.js': `import './a b.js'`, 'a b.js': '(' }), failedReport('x', 'No.')],
        titleOfRule,
      ),
    ),
  )
  assert.equal(log.runs[2].results, undefined, 'a target that could not be read must not look clean')
  assert.equal(log.runs[0].results[0].codeFlows[0].threadFlows[0].locations.length, 2)
  assert.deepEqual(
    log.runs.map(run => run.invocations[0].executionSuccessful),
    [true, false, false],
  )
})

test("the model's summaries hold no scanned text", () => {
  const briefs = reportBrief(report, 'report:1') + comparisonBrief(compareReports(scan(), report))
  assert.match(briefs, /Verdict: block.*Blocking: secret-leak/s)
  assert.doesNotMatch(briefs, /EVIL|example\.net|index\.js|DEEPSEEK/)
})

describe('comparing', () => {
  const FETCH = `fetch('${STRANGER}')`
  const resultOf = (before, after) => compareReports(before, after).result

  test('grades a change', () => {
    assert.equal(resultOf(scan(FETCH), scan(FETCH)), 'unchanged-artifact')
    assert.equal(resultOf(scan(FETCH), scan(`\n\n${FETCH}`)), 'no-security-signal-change')
    const { result, risk, removed } = compareReports(scan(FETCH), scan())
    assert.deepEqual([result, risk, removed.capabilities], ['security-signals-changed', 'decreased', ['network']])
  })

  test('asks for a review of a new host, another name, other rules or an incomplete scan', () => {
    const before = scan(FETCH)
    const changed = [
      scan(`fetch('https://other.example.net')`),
      scan(FETCH, { name: 'other' }),
      { ...before, scanner: { version: '0', rules: '0' } },
      scan('('),
    ]
    for (const after of changed) assert.equal(resultOf(before, after), 'review-required')
  })
})

describe("each rule's documented example trips it", () => {
  const page = readFileSync(new URL('../../docs/scan-rules.md', import.meta.url), 'utf8')
  const entries = new Map(page.split(/^### /m).map(entry => [entry.slice(0, entry.indexOf('\n')), entry]))
  const USUAL_FILE = { js: 'index.js', yaml: 'cordis.patch.yml', json: 'package.json' }
  for (const [rule, { verdict, severity }] of Object.entries(SCAN_RULES)) {
    test(rule, () => {
      const entry = entries.get(rule).replaceAll('<32 random hex digits>', fixedHex(rule))
      const blocks = [...entry.matchAll(/```(\w+)(?: (\S+))?\n([^]*?)```/g)]
      const files = bundle(
        Object.fromEntries(blocks.map(([, language, file, text]) => [file ?? USUAL_FILE[language], text])),
      )
      if (rule === 'not-a-plugin') files['cordis.patch.yml'] = undefined
      const found = findingOf(
        scanFiles(files, { expectedRepository: /--expect-repository (\S+)`/.exec(entry)?.[1] }),
        rule,
      )
      assert.deepEqual([found?.verdict, found?.severity], [verdict, severity])
      assert.ok(entry.includes(`Risk: ${severity}.`))
    })
  }
})
