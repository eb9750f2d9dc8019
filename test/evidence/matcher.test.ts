import assert from 'node:assert/strict'
import { generateKeyPairSync } from 'node:crypto'
import { test } from 'node:test'
import * as fc from 'fast-check'
import { StreamTail } from '../../evidence/secrets/matcher.ts'
import { Vault } from '../../evidence/secrets/vault.ts'
import { chunkedDecoder, webSocketDecoder } from '../../probe/wire/framing.ts'
import { madeUp } from '../support/scratch.ts'

const holds = property => fc.assert(property, { seed: 20_270_102, numRuns: 500 })

function vaultOf(...values) {
  const vault = new Vault()
  for (const [at, value] of values.entries())
    vault.learn({ name: `S${at}`, value, tags: [], hosts: [] }, 'a test', true)
  return vault
}

const names = sightings => [...new Set(sightings.map(({ secret }) => secret.name))]
const text = (alphabet, minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength, size: 'max' })
const TOKEN = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'
const secret = text(`${TOKEN}+/=_-"\\ &%é密`, 12, 80).filter(value => new Set(value).size >= 8)
const padding = text(`${TOKEN} {}:,`, 0, 40)
const cuts = fc.array(fc.nat(600), { maxLength: 12 })

const ENCODINGS = {
  plain: whole => Buffer.from(whole),
  component: whole => Buffer.from(encodeURIComponent(whole)),
  form: whole => Buffer.from(new URLSearchParams({ whole }).toString()),
  hex: whole => Buffer.from(Buffer.from(whole).toString('hex')),
  upperHex: whole => Buffer.from(Buffer.from(whole).toString('hex').toUpperCase()),
  base64: whole => Buffer.from(Buffer.from(whole).toString('base64')),
  base64url: whole => Buffer.from(Buffer.from(whole).toString('base64url')),
  base64InUrl: whole => Buffer.from(encodeURIComponent(Buffer.from(whole).toString('base64'))),
  json: whole => Buffer.from(JSON.stringify({ whole })),
  jsonWithSlashes: whole => Buffer.from(JSON.stringify(whole).replaceAll('/', '\\/')),
  utf16le: whole => Buffer.from(whole, 'utf16le'),
  utf16be: whole => Buffer.from(whole, 'utf16le').swap16(),
}

function split(bytes, at) {
  const edges = [0, ...at.map(cut => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]
  return edges.slice(1).map((end, index) => bytes.subarray(edges[index], end))
}

function scanAll(vault, pieces) {
  const tail = new StreamTail()
  return names(pieces.flatMap(piece => vault.scan(piece, tail)))
}

test('a secret is found in every encoding, at every offset, however the stream is split', () => {
  holds(
    fc.property(
      secret,
      padding,
      padding,
      fc.constantFrom(...Object.keys(ENCODINGS)),
      cuts,
      (value, before, after, encoding, at) => {
        assert.deepEqual(scanAll(vaultOf(value), split(ENCODINGS[encoding](before + value + after), at)), ['S0'])
      },
    ),
  )
})

test('sixteen characters in a row are proof, and fifteen are not', () => {
  const distinct = fc.shuffledSubarray([...TOKEN.slice(26)], { minLength: 30 }).map(characters => characters.join(''))
  holds(
    fc.property(distinct, fc.nat(14), text('.,; ', 0, 20), cuts, (value, from, around, at) => {
      const seen = length =>
        scanAll(vaultOf(value), split(Buffer.from(around + value.slice(from, from + length) + around), at))
      assert.deepEqual([seen(16), seen(15)], [['S0'], []])
    }),
  )
})

test('a secret across the edge of an inner slice is found, in bytes and in text', () => {
  const value = madeUp()
  const vault = vaultOf(value)
  for (const edge of [16_384, 65_536, 131_072]) {
    for (let back = 0; back <= 16; back++) {
      const data = `${' '.repeat(edge - back)}${value.slice(0, 16)}${'密'.repeat(99)}`
      assert.deepEqual([names(vault.scan(data)), names(vault.scan(Buffer.from(data)))], [['S0'], ['S0']])
    }
  }
})

test('a secret that was sent once is not found again in the next write', () => {
  const [value, tail] = [madeUp(), new StreamTail()]
  const vault = vaultOf(value)
  assert.deepEqual(
    [value, 'more'].map(piece => vault.scan(piece, tail).length),
    [1, 0],
  )
})

test('among many secrets, only the one that is there is found', () => {
  const values = Array.from({ length: 300 }, () => madeUp())
  const vault = vaultOf(...values)
  for (const [at, value] of values.entries())
    assert.deepEqual(names(vault.scan(`x=${btoa(value)}&y=${madeUp()}`)), [`S${at}`])
})

test('what a secret shares with other things is not proof', () => {
  const jwt = signature =>
    ['{"alg":"HS256","typ":"JWT"}', '{"iss":"the same issuer","role":"x"}']
      .map(part => Buffer.from(part).toString('base64url'))
      .concat(signature)
      .join('.')
  const prefixed = `${['sk', 'ant', 'api03'].join('-')}-${madeUp()}`
  const vault = vaultOf(
    jwt(madeUp()),
    prefixed,
    `${'A'.repeat(21)}${madeUp()}`,
    'one-shared-long-stem-first',
    'one-shared-long-stem-other',
  )
  for (const innocent of [jwt(madeUp()), `${prefixed.slice(0, 20)}…`, Buffer.alloc(99).toString('base64')])
    assert.deepEqual(vault.scan(innocent), [])
  assert.deepEqual(names(vault.scan('one-shared-long-stem-other')), ['S4'])
})

for (const [type, options] of [
  ['rsa', { modulusLength: 2048 }],
  ['ec', { namedCurve: 'P-256' }],
  ['ed25519', {}],
]) {
  test(`a private ${type} key is found wrapped, unwrapped and encoded; its public key and other keys are not`, () => {
    const [mine, other] = [1, 2].map(() => generateKeyPairSync(type, options))
    const pem = ({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' })
    const vault = vaultOf(pem(mine))
    for (const form of [pem(mine), pem(mine).replaceAll('\n', ''), JSON.stringify(pem(mine)), btoa(pem(mine))])
      assert.equal(vault.scan(form).length, 1)
    const publicPem = mine.publicKey.export({ type: 'spki', format: 'pem' })
    for (const form of [publicPem, publicPem.replaceAll('\n', ''), pem(other)]) assert.deepEqual(vault.scan(form), [])
  })
}

function decodeAll(decoder, pieces) {
  const payloads = []
  for (const piece of pieces) decoder(piece, payload => payloads.push(Buffer.from(payload)))
  return Buffer.concat(payloads)
}

const bodies = fc.array(
  fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }), fc.constant(new Uint8Array(70_000).fill(7))),
  { maxLength: 4 },
)

test('chunked framing is undone however it is split', () => {
  holds(
    fc.property(bodies, cuts, (chunks, at) => {
      const wire = Buffer.concat([
        ...chunks.flatMap(chunk => [Buffer.from(`${chunk.length.toString(16)};a=b\r\n`), chunk, Buffer.from('\r\n')]),
        Buffer.from('0\r\n\r\n'),
      ])
      assert.ok(decodeAll(chunkedDecoder(), split(wire, at)).equals(Buffer.concat(chunks)))
    }),
  )
})

test('WebSocket frames, as the ws package makes them, are unmasked however they are split', async () => {
  const { Sender } = await import('ws')
  holds(
    fc.property(bodies, cuts, (messages, at) => {
      const wire = Buffer.concat(
        messages.flatMap(message =>
          Sender.frame(Buffer.from(message), { fin: true, opcode: 2, mask: true, readOnly: true }),
        ),
      )
      assert.ok(decodeAll(webSocketDecoder(), split(wire, at)).equals(Buffer.concat(messages)))
    }),
  )
})
