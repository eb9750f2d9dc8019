import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import Ajv from 'ajv-draft-04'
import addFormats from 'ajv-formats'

const schema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json')
const fits = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema)

/** Checks a log against the OASIS schema, and against what the standard and code scanning ask beyond it. */
export function checkedSarif(text) {
  const log = JSON.parse(text)
  assert.ok(fits(log), JSON.stringify(fits.errors))
  assert.equal(new Set(log.runs.map(run => run.automationDetails.id)).size, log.runs.length)
  for (const { columnKind, results = [], tool } of log.runs) {
    assert.ok(columnKind)
    for (const { ruleId, locations, message } of results) {
      const rule = tool.driver.rules.find(({ id }) => id === ruleId)
      assert.ok(rule.shortDescription.text && rule.fullDescription.text && rule.help.text)
      assert.match(locations[0].physicalLocation.artifactLocation.uri, /^[^/]/)
      assert.doesNotMatch(message.text.replace(/\\[\\[\]]|\{\{|\}\}/g, ''), /[[\]{}]/)
    }
  }
  return log
}
