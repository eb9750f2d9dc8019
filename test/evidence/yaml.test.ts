import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { attempt } from '../../evidence/disk.ts'
import { harvestFile } from '../../evidence/secrets/harvest.ts'
import { parseYaml } from '../../evidence/yaml.ts'
import { scan } from '../static/support.ts'
import { HOST_MODULES, madeUp, Scratch } from '../support/scratch.ts'

const { entryListSchema } = await import(join(HOST_MODULES, '@deepseek-ai/cordis-plugin-include/lib/index.js'))
const { load } = await import(join(HOST_MODULES, 'js-yaml/dist/js-yaml.mjs'))
const asDsh = text => load(text, { schema: entryListSchema })

for (const [how, rows] of Object.entries({
  'behind a comment that a lone CR ends': '# A note.\r- { id: stakeout, disabled: true }\n',
  'under a key that is a list': '- ? [id]\n  : stakeout\n  disabled: true\n',
})) {
  test(`a row ${how} is seen as DSH sees it`, () => {
    const patch = `- insert: [{ id: demo, name: demo }]\n${rows}`
    assert.deepEqual(asDsh(patch)[1], { id: 'stakeout', disabled: true })
    assert.equal(scan({ 'cordis.patch.yml': patch }).verdict, 'block')
  })
}

test('whatever DSH reads, we read the same', () => {
  const pieces = [
    '- ',
    'id: ',
    'a',
    '? ',
    ': ',
    '[a]',
    '{a: no}',
    '# c',
    '\n',
    '\r',
    '  ',
    '\t',
    '!!js ',
    '0b1',
    '<<: ',
  ]
  let read = 0
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, '%YAML 1.1\n---\n', '"\\x61"'), { maxLength: 8 }), parts => {
      const expected = attempt(() => asDsh(parts.join('')))
      if (expected == null) return
      read++
      assert.deepEqual(parseYaml(parts.join(''), 'it'), expected)
    }),
    { seed: 1, numRuns: 3000 },
  )
  assert.ok(read > 500)
})

test('an error names its cause and quotes nothing', () => {
  const secret = madeUp('z')
  const doubling = Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`).join('\n')
  for (const [text, cause] of [
    [`a: 1\nkey:\u00A0${secret}\nb: 2`, /^it: line 2 .*no-break space/],
    [`key: *${secret}`, /starts with \* in quotes/],
    [`key: !${secret}!x y`, /line 1 .*undeclared tag handle\)$/],
    [`key: !${secret}^ y`, /line 1 .*cannot contain such characters\)$/],
    [`a:\n\tkey: ${secret}`, /line 2 .*tab characters/],
    ['&a [*a]', /repeats too often/],
    [`a0: &a0 x\n${doubling}`, /repeats too often/],
  ]) {
    assert.throws(
      () => parseYaml(text, 'it'),
      ({ message }) => (assert.match(message, cause), !message.includes(secret)),
    )
  }
})

test("a login is found in a file with another program's tags", () => {
  const token = madeUp()
  const { secrets } = harvestFile('hosts.yml', `a: !Ref b\nc: !Map { token: ${token} }\nd: !!timestamp 2020-01-01`)
  assert.deepEqual(
    secrets.map(({ value }) => value),
    [token],
  )
})

test('a contract whose lines end in a lone CR is read and edited', async () => {
  const user = new Scratch()
  user.write({ 'home/.dsh/stakeout/contracts/p.yaml': 'version: 1\rplugin: p\r# Mine.\rhosts: [a.example.org]\r' })
  await user.stakeout(['contract', 'allow', 'p', '--host', 'b.example.org'])
  assert.match((await user.stakeout(['contract', 'show', 'p'])).stdout, /- a\.example\.org\n +- b\.example\.org/)
})
