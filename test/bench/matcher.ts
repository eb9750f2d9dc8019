// How fast known secrets are searched for, through the same call that searches a socket's writes.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamTail } from '../../evidence/secrets/matcher.ts'
import { Vault } from '../../evidence/secrets/vault.ts'
import { HOST_MODULES } from '../support/scratch.ts'
import { median, printTable } from './measure.ts'

const MIB = 1024 * 1024
const secrets = Array.from({ length: 1000 }, (_, at) => randomBytes(24).toString(at % 2 ? 'hex' : 'base64'))
const source = readFileSync(join(HOST_MODULES, '@deepseek-ai', 'dsh-tools', 'lib', 'index.js'))
const nearMisses = count =>
  Buffer.from(
    secrets
      .slice(0, count)
      .flatMap(secret => [0, 8, 16].map(at => `${secret.slice(at, at + 15)}!`))
      .join(''),
  )

function throughput(count, data) {
  const vault = new Vault()
  for (const value of secrets.slice(0, count))
    vault.learn({ name: 'TOKEN', value, tags: [], hosts: [] }, 'the benchmark', true)
  assert.equal(vault.scan(secrets[0]).length, 1)
  const rates = Array.from({ length: 7 }, () => {
    const tail = new StreamTail()
    const before = process.cpuUsage()
    for (let at = 0; at < data.length; at += 65_536)
      assert.equal(vault.scan(data.subarray(at, at + 65_536), tail).length, 0)
    const { user, system } = process.cpuUsage(before)
    return data.length / (user + system) / 1000
  })
  return `${median(rates).toFixed(2)} GB/s`
}

export function benchMatcher() {
  const inputs = {
    'Source code': () => Buffer.alloc(64 * MIB, source),
    'Random base64': () => Buffer.from(randomBytes(48 * MIB).toString('base64')),
    'Random hex': () => Buffer.from(randomBytes(32 * MIB).toString('hex')),
    'Random bytes': () => randomBytes(64 * MIB),
    'Only near misses, 4 MiB': count => Buffer.alloc(4 * MIB, nearMisses(count)),
    'Only near misses, 32 MiB': count => Buffer.alloc(32 * MIB, nearMisses(count)),
  }
  const rows = Object.entries(inputs).map(([name, make]) => [
    name,
    ...[10, 100, 1000].map(count => throughput(count, make(count))),
  ])
  printTable('Secret matching, in 64 KiB writes', ['Input', '10 secrets', '100 secrets', '1,000 secrets'], rows)
}
