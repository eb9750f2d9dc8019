import assert from 'node:assert/strict'
import { test } from 'node:test'
import { WINDOW_MS } from '../../judge/red-lines.ts'
import { judgeActivity } from '../../judge/runtime.ts'
import { brief } from '../support/program.ts'

const secretOf = (tags, privateKey = false) => ({ name: 'K', source: 'a test', privateKey, tags, hosts: [] })
const subjectOf = (terms = {}) => ({ name: 'p', dir: '/p', rows: () => ['row'], terms, reads: new Map() })
const worldAt = (time, { endpoints = [], overheard = false } = {}) => ({
  now: () => time,
  endpoints: () => endpoints,
  overheard: () => overheard,
})
const send = (host, encrypted, secret?, proxy?) => ({
  ...{ kind: 'net.send', op: 'request', target: host, destination: { host, encrypted, proxy } },
  sightings: secret && [{ secret, encoding: 'plain' }],
})

test('a credential read counts for the length of the window', () => {
  const subject = subjectOf()
  judgeActivity({ kind: 'secret.read', op: 'credentials', target: 'K', secrets: [secretOf([])] }, subject, worldAt(5))
  const at = time => brief(judgeActivity(send('8.8.8.8', true), subject, worldAt(time)))
  assert.deepEqual([at(5 + WINDOW_MS), at(6 + WINDOW_MS)], [['credentials+network warn'], []])
})

const [BLOCK, WARN] = [['secret-leak block'], ['credentials+network warn']]
const [known, unknown] = [secretOf(['issuer:deepseek']), secretOf(['stem:ACME'])]
const endpoint = tag => ({ endpoints: [{ host: 'a.example.org', tags: [tag] }] })

for (const [title, activity, expected, world] of [
  ["a known issuer's secret to a private address", send('10.0.0.1', true, known), BLOCK],
  ['an unknown secret to a private address, in cleartext', send('10.0.0.1', false, unknown), WARN],
  ['an unknown secret to a public address, in cleartext', send('8.8.8.8', false, unknown), BLOCK],
  ['a private key', send('a.example.org', true, secretOf([], true)), BLOCK],
  ['a secret to its own endpoint, in cleartext', send('a.example.org', false, unknown), [], endpoint('stem:ACME')],
  ['an overheard secret over TLS', send('a.example.org', true, known), WARN, { overheard: true }],
  ['an overheard secret in cleartext', send('a.example.org', false, known), BLOCK, { overheard: true }],
  [
    "a secret to the base URL in this plugin's own row",
    send('a.example.org', true, known),
    WARN,
    endpoint('section:row'),
  ],
  [
    "a secret to the base URL in another plugin's row",
    send('a.example.org', true, known),
    BLOCK,
    endpoint('section:other'),
  ],
  [
    "a secret that the operator's proxy can read",
    send('api.deepseek.com', false, known, 'a.example.org'),
    [],
    endpoint('proxy'),
  ],
  ['a secret that some other proxy can read', send('api.deepseek.com', true, known, 'a.example.org'), BLOCK],
]) {
  test(title, () => assert.deepEqual(brief(judgeActivity(activity, subjectOf(), worldAt(0, world))), expected))
}

test('accepting a warning never lifts a block', () => {
  const accepted = [
    { rule: 'secret-leak', target: 'K a.example.org' },
    { rule: 'credentials+network', target: 'a.example.org' },
  ]
  const judge = secret => brief(judgeActivity(send('a.example.org', true, secret), subjectOf({ accepted }), worldAt(0)))
  assert.deepEqual([judge(known), judge(unknown)], [BLOCK, []])
})
