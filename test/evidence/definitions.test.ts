// The one definition each of a secret, an issuer, a sensitive path and a public destination.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { normalHost, reachOf } from '../../evidence/destination.ts'
import { withoutPreload, withPreload } from '../../evidence/node-options.ts'
import { CREDENTIAL_PLACES, PERSISTENCE_PLACES, placeFinder } from '../../evidence/places.ts'
import { isSecret } from '../../evidence/secrets/catalogue.ts'
import { harvestFile, secretsIn } from '../../evidence/secrets/harvest.ts'
import { isIssuerHost } from '../../evidence/secrets/issuers.ts'
import { redact } from '../../evidence/secrets/redact.ts'
import { issuersOf, Vault } from '../../evidence/secrets/vault.ts'
import { madeUp, madeUpKey } from '../support/scratch.ts'

const value = `9${madeUp()}`
const table = (lookUp, expected) =>
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map(key => [key, lookUp(key)])), expected)
const all = (words, result) => Object.fromEntries(words.split(' ').map(word => [word, result]))

test('names say what is a secret', () => {
  table(name => isSecret(name, value), {
    ...all(
      'DEEPSEEK_API_KEY GH_TOKEN PGPASSWORD apiKey client_secret _authToken AWS_SECRET_ACCESS_KEY API_KEY_2 MYSQL_PWD',
      true,
    ),
    ...all(
      'MAX_TOKENS TOKENIZER SSH_KEY_PATH SSH_AUTH_SOCK AWS_ACCESS_KEY_ID STRIPE_PUBLIC_KEY apiKeyEnv PWD KEYBOARD GIT_AUTHOR_NAME CACHE_KEY GPG_KEY',
      false,
    ),
  })
})

test('paths, numbers, public keys and placeholders are not secrets under any name', () => {
  const others = [
    '/home/me/key.pem',
    '~/.ssh/id',
    'C:\\keys\\a',
    '128000',
    'ssh-ed25519 AAAAC3Nz',
    'your-api-key-here',
    '${OTHER_KEY}',
    '<token>',
    'OTHER_API_KEY',
    'xxxxxxxxxxxx',
  ]
  assert.deepEqual(
    others.filter(other => isSecret('API_KEY', other)),
    [],
  )
})

test('the name or a unique prefix gives the issuer, and a bare sk- does not', () => {
  const issuers = (name, secret) => issuersOf(secretsIn(name, secret)[0]).join()
  assert.deepEqual(
    [
      issuers('DEEPSEEK_API_KEY', value),
      issuers('MY_KEY', madeUpKey()),
      issuers('COLOUR', ['gh', 'p_', value].join('')),
      issuers('NIGHT_TOKEN', value),
    ],
    ['deepseek', '', 'github', ''],
  )
})

test("an issuer's hosts are its own, and not its customers'", () => {
  table(pair => isIssuerHost(...pair.split(':')), {
    ...all(
      'deepseek:api.deepseek.com github:uploads.github.com aws:sts.us-east-1.amazonaws.com google:generativelanguage.googleapis.com alibaba:dashscope.aliyuncs.com',
      true,
    ),
    ...all(
      'deepseek:deepseek.com.example.net deepseek:notdeepseek.com github:me.github.io aws:mine.s3.amazonaws.com aws:mine.s3.eu-west-1.amazonaws.com aws:x.execute-api.us-east-1.amazonaws.com google:mine.storage.googleapis.com google:script.google.com alibaba:mine.oss-cn-beijing.aliyuncs.com',
      false,
    ),
  })
})

test('a destination is classed by its spelling', () => {
  table(host => reachOf(normalHost(host)), {
    ...all(
      'localhost LOCALHOST. app.localhost 127.1 2130706433 0x7f.1 [::1] ::ffff:127.0.0.1 0.0.0.0 /run/a.sock',
      'loopback',
    ),
    ...all('10.0.0.1 192.168.1.1 172.16.0.1 100.64.0.1 169.254.169.254 fd00::1 nas nas.local db.internal', 'private'),
    ...all('203.0.113.7 224.0.0.1 2001:db8::1 a.test a.invalid a.example', 'reserved'),
    ...all('8.8.8.8 134744072 2606:4700::1 example.com localhost.example.net 127.0.0.1.example.net', 'public'),
  })
})

test('places are known on each system, in any letter case', () => {
  const [credential, persistence] = [CREDENTIAL_PLACES, PERSISTENCE_PLACES].map(places =>
    placeFinder(places, ['/data/me (1)']),
  )
  table(path => credential(path)?.id, {
    ...all('~/.ssh/id_rsa /root/.ssh/deploy /Users/me/.SSH/ID_RSA C:\\Users\\me\\.ssh\\id_rsa', 'ssh'),
    ...all('/w/.env /w/.env.production', 'dotenv'),
    '/data/me (1)/.aws/credentials': 'aws',
    '/Users/me/Library/Application Support/Google/Chrome/Default/Login Data': 'browser',
    ...all(
      '~/.ssh/id_rsa.pub ~/.ssh/known_hosts ~/.aws/config /w/.env.example /w/process.env /w/.envrc /w/docs/.kube/config',
      undefined,
    ),
  })
  table(path => persistence(path)?.id, {
    '~/.bashrc': 'shell',
    '/etc/cron.d/job': 'scheduler',
    '/w/.git/hooks/pre-push': 'git-hook',
    ...all('/w/backup/.bashrc /w/.git/hooks/pre-push.sample /w/src/hooks/use.js', undefined),
  })
})

test('credential files give their secrets, with CRLF too', () => {
  const files = {
    '.credentials.yaml': [
      `ANYTHING: "${value}"\nAPP_ID: cli_a1b2c3d4e5f6g7\n`,
      `refs:\n  ANYTHING: "${value}"\n`,
      `records:\n  a/b:\n    accessToken: "${value}"\n`,
    ],
    '.env': [
      `# note\nexport A_TOKEN="${value}"\nMAX_TOKENS=4\n`,
      `DATABASE_URL=postgres://me:${value}@db.example.org/x\n`,
    ],
    '.npmrc': [`fund=false\n//registry.example.org/:_authToken=${value}\n`],
    '.netrc': [`machine a.example.org\n  login me\n  password ${value}\n`],
    '.git-credentials': [`https://me:${value}@github.com\n`],
    credentials: [`[default]\naws_access_key_id = AKIDEXAMPLE123456\naws_secret_access_key = ${value}\n`],
    'hosts.yml': [`github.com:\n  user: me\n  oauth_token: "${value}"\n`],
    'config.json': [JSON.stringify({ auths: { 'a.example.org': { auth: value } } })],
    token: [`${value}\n`],
  }
  for (const [file, texts] of Object.entries(files)) {
    for (const text of texts.flatMap(each => [each, each.replaceAll('\n', '\r\n')])) {
      assert.deepEqual(
        harvestFile(`/x/${file}`, text).secrets.map(found => found.value),
        [value],
        text,
      )
    }
  }
})

test('an endpoint goes with the secret that it was configured with', () => {
  const settings =
    'pi:\n  providers:\n    a: {baseURL: "https://a.example.org", apiKeyEnv: A_KEY}\n    b: {baseURL: "https://b.example.org", apiKeyEnv: B_KEY}\n'
  assert.deepEqual(harvestFile('settings.yaml', settings).endpoints, [
    { host: 'a.example.org', tags: ['name:A_KEY'] },
    { host: 'b.example.org', tags: ['name:B_KEY'] },
  ])
})

test('redaction masks secrets by shape and by name, and leaves the rest', () => {
  const R = '[redacted]'
  table(redact, {
    [`curl -H "Authorization: Bearer ${value}" https://me:pw@a.example/?token=abc&page=2`]: `curl -H "Authorization: Bearer ${R}" https://${R}@a.example/?token=${R}&page=2`,
    [`/tmp/${madeUpKey().slice(0, -1)}1/x`]: `/tmp/${R}/x`,
    'tool --api-key "two words" --max-tokens 5 -u me:pw': `tool --api-key ${R} --max-tokens 5 -u me:${R}`,
    '{"password": "pw", "user": "me"}': `{"password": ${R}, "user": "me"}`,
    'echo TOKEN=$TOKEN task-management-for-everyone-2': 'echo TOKEN=$TOKEN task-management-for-everyone-2',
  })
})

test('no known value survives redaction, whatever surrounds it', () => {
  const vault = new Vault()
  vault.learn({ name: 'A', value, tags: [], hosts: [] }, 'a test', true)
  const forms = [value, btoa(value), Buffer.from(value).toString('hex')]
  const parts = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom(...forms)))
  fc.assert(
    fc.property(parts, each => forms.every(form => !redact(each.join(''), vault).includes(form.slice(4, 24)))),
    { seed: 7 },
  )
})

test('the preload goes into NODE_OPTIONS and comes out again, leaving the rest as written', () => {
  const others = fc.constantFrom(
    '',
    '--no-warnings',
    '--require "/a b/c\\\\d.cjs" --title=x',
    '--import=./dsh-stakeout.mjs',
  )
  fc.assert(
    fc.property(
      others,
      fc.string({ minLength: 1 }),
      (options, path) =>
        withoutPreload(withPreload(options, '--require', `/${path}`), seen => seen === `/${path}`) === options,
    ),
    { seed: 7 },
  )
})

test('a key is redacted after an escape, and in an assignment with spaces', () => {
  const [key, token] = [['s', 'k-', 'a1'.repeat(16)].join(''), 'b2'.repeat(8)]
  for (const text of [`\x1B[31m${key}`, `a\\n${key}`, `q%3D${key}`, `api_token = ${token}`, `password = "${token}"`])
    assert.doesNotMatch(redact(text), /a1a1|b2b2/, text)
  assert.equal(redact('const token = readTokenFromDisk()'), 'const token = readTokenFromDisk()')
})
