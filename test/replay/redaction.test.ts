import assert from 'node:assert/strict'
import { generateKeyPairSync } from 'node:crypto'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { Redactor } from '../../replay/secrets/redactor.ts'
import { madeUp, madeUpKey } from '../support/scratch.ts'
import { madeUpToken, PLACEHOLDERS } from './support.ts'

const SEEDED = { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 300) }
const redacted = (value, known?) => new Redactor('salt', known).redact(value)
const base64 = text => Buffer.from(text).toString('base64')
const jwt = () =>
  ['{"alg":"none"}', '{"sub":"someone"}', madeUp()].map(part => Buffer.from(part).toString('base64url')).join('.')

/** Each puts a secret that has no telling shape where only its surroundings give it away. */
const settings = {
  'a field': secret => ({ apiKey: secret }),
  'a bare key field': secret => ({ key: secret }),
  'a list under a field': secret => ({ password: [secret] }),
  'a header field': secret => ({ headers: { Authorization: `Bearer ${secret}` } }),
  'a name and a value': secret => ({ name: 'DB_PASSWORD', value: secret }),
  'a header pair': secret => [['X-Api-Key', secret]],
  'a flag': secret => ['--access-token', secret],
  'a command line': secret => `curl -H 'Authorization: Bearer ${secret}' -s`,
  'a login flag': secret => `curl -u me:${secret} -s`,
  'an env file': secret => `A=1\nSERVICE_TOKEN=${secret}\nB=2`,
  'a spaced assignment': secret => `[default]\naws_secret_access_key = ${secret}\n`,
  'a quoted assignment': secret => `const apiKey = "${secret}"`,
  YAML: secret => `db:\n  password: ${secret}\n`,
  'JSON in text': secret => JSON.stringify({ client_secret: secret, a: 1 }, undefined, 2),
  'JSON in JSON in text': secret => JSON.stringify({ body: JSON.stringify({ token: secret }) }),
  "a URL's password": secret => `postgres://app:${secret}@db.example/x`,
  "a URL's user": secret => `https://${secret}@git.example/x`,
  "a URL's query": secret => `https://api.example/x?access_token=${secret}&page=2`,
  'a value that is itself no secret': secret => `key=db://me:${secret}@host [redacted] key="use token=${secret} now"`,
  'an echo before its name': secret => [`It is ${secret}.`, { token: secret }],
}
for (const [where, place] of Object.entries(settings)) {
  test(`hides a secret in ${where}, and nothing else`, () => {
    const secret = madeUp('a1')
    const stored = JSON.stringify(redacted(place(secret)))
    assert.equal(stored.replace(PLACEHOLDERS, secret), JSON.stringify(place(secret)))
    assert.ok(!stored.includes(secret), stored)
  })
}

test('hides shapes anywhere, in keys and in an encoded text file too', () => {
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).trim()
  for (const secret of [madeUpToken(), madeUpKey(), jwt(), pem]) {
    const { text, blob, map } = redacted({
      text: `Use ${secret}.`,
      blob: base64(`A long enough file. ${secret}`),
      map: { [secret]: 1 },
    })
    const [placeholder] = text.match(PLACEHOLDERS)
    assert.deepEqual(
      [text, blob, map],
      [`Use ${placeholder}.`, base64(`A long enough file. ${placeholder}`), { [placeholder]: 1 }],
    )
  }
})

test('an escape or a colour code before a key does not hide it', () => {
  for (const lead of ['\u001B[1;31m', 'line\\n', 'next=a%3D'])
    assert.equal(redacted(lead + madeUpToken()).replace(PLACEHOLDERS, '#'), `${lead}#`)
})

test('hides weak passwords, and known values in their encodings', () => {
  const stored = JSON.stringify(
    redacted([
      { password: 'swordfish' },
      { password: 4711 },
      { passphrase: 'a b' },
      'password: LetMeIn, client_secret: OpenSesame',
      { DB_PWD: 'tiger' },
      'Got swordfish',
    ]),
  )
  assert.doesNotMatch(stored.replace(PLACEHOLDERS, ''), /swordfish|4711|a b|LetMeIn|OpenSesame|tiger/)
  const known = `${madeUp()}/+ x`
  for (const form of [known, encodeURIComponent(known), base64(known)])
    assert.ok(!redacted(`It is ${form}`, [known]).includes(form.slice(0, 16)))
})

test('leaves ordinary data as it is, since a replay has to give it back', () => {
  const image = Buffer.concat([
    Buffer.from([0xff, 0xd8, 0xff]),
    Buffer.from(`/${['AK', 'IA'].join('')}1${'B'.repeat(58)}`, 'base64'),
  ])
  const ordinary = [
    { key: 'PROJ-123', issueKey: 'PROJ-4', token: 'identifier', auth: 'none', maxTokens: 100, keywords: ['a'] },
    { nextPageToken: madeUp(), _meta: { progressToken: madeUp() }, commit: madeUp('', 20), tokenType: 'Bearer' },
    { properties: { password: { type: 'string', description: 'The password.' } }, required: ['password', 'username'] },
    { data: image.toString('base64') },
    'Basic arithmetic. Bearer authentication is needed. Token: the smallest unit. key=value',
    'interface Login { password: string; apiKey: string }',
    'const token = await lexer.next()\nconst password = getPassword(user)\nif (apiKey === other) {}\nthis.secret = options.secret',
    'login({ password: options.password, apiKey: apiKey, secret: load(name) })',
    'function save(token: OAuth2Token) { return { accessToken: login.accessToken, authScheme: "basic", key1: "value1" } }',
    'ssh://git@github.com/a/b and API_KEY=$API_KEY and SSH_KEY_PATH=/etc/key',
  ]
  for (const value of ordinary) assert.deepEqual(redacted(value), value)
})

test('a password that is a word of the protocol does not take that word with it', () => {
  const [, frame] = redacted([{ password: 'resource' }, { method: 'resources/read', content: [{ type: 'resource' }] }])
  assert.deepEqual(frame, { method: 'resources/read', content: [{ type: 'resource' }] })
})

test('still hides its first and its latest secrets after thousands of others', () => {
  const [given, ...met] = Array.from({ length: 1500 }, () => madeUp('a1'))
  const redactor = new Redactor('salt', [given])
  for (const token of met) redactor.redact({ token })
  for (const secret of [given, met.at(-1), met.at(-256)])
    assert.match(redactor.redact(`Got ${secret}`), /^Got \[redacted/)
})

const token = madeUpToken()
const pieces = [
  ` ${token}`,
  'Bearer ',
  'password',
  'token',
  'key',
  '=',
  ': ',
  ' = ',
  '"',
  "'",
  '\\',
  ' ',
  '\n',
  '://',
  '@',
  ':',
  '.',
  '[redacted]',
  'abc123xyz',
  'word',
  '--',
]
const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map(parts => parts.join(''))

test('property: a token that stands apart never survives, and a second redaction changes nothing', () => {
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      const once = redacted(`${before} ${token} ${after}`)
      assert.ok(!once.includes(` ${token}`), once)
      assert.equal(redacted(once), once)
    }),
    SEEDED,
  )
})

test('property: JSON with nothing to hide comes back equal', () => {
  fc.assert(
    fc.property(fc.jsonValue(), value => {
      const redactor = new Redactor('salt')
      const result = JSON.stringify(redactor.redact(value))
      assert.ok(redactor.hidden > 0 || result === JSON.stringify(value))
    }),
    SEEDED,
  )
})
