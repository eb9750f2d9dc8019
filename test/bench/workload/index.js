// The plugin whose calls are timed. In DSH it is a row; elsewhere a small program imports it.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, rmSync, statSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import http from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { otherHooks } from './other-hooks.js'

const { BENCH_FILES: files, BENCH_URL: url, BENCH_PUBLIC_URL: publicUrl } = process.env
const agent = new http.Agent({ keepAlive: true })
const body = JSON.stringify({ text: 'A line of ordinary text. '.repeat(41) })
const hot = Array.from({ length: 8 }, (_, at) => `${files}/hot-${at}`)
let fresh = 0

const request = () =>
  new Promise((resolve, reject) => {
    http
      .request(url, { method: 'POST', agent }, response => response.resume().on('end', resolve))
      .on('error', reject)
      .end(body)
  })

async function thenCrossARedLine() {
  readFileSync(`${process.env.HOME}/.aws/credentials`)
  await (await fetch(publicUrl)).text()
}

const works = {
  ...otherHooks,
  stat(calls) {
    for (let at = 0; at < calls; at++) statSync(hot[at & 7])
  },
  read(calls) {
    for (let at = 0; at < calls; at++) readFileSync(hot[at & 7])
  },
  readNew(calls) {
    for (let at = 0; at < calls; at++) readFileSync(`${files}/new-${fresh++}`)
  },
  removeNew(calls) {
    for (let at = 0; at < calls; at++) rmSync(`${files}/absent-${at}`, { force: true })
  },
  async readAsync(calls) {
    for (let at = 0; at < calls; at++) await readFile(hot[at & 7])
  },
  async http(calls) {
    for (let at = 0; at < calls; at++) await request()
  },
  async fetch(calls) {
    for (let at = 0; at < calls; at++) await (await fetch(url, { method: 'POST', body })).text()
  },
  spawn(calls) {
    for (let at = 0; at < calls; at++) spawnSync('true')
  },
  flood(calls) {
    for (let at = 0; at < calls; at++) statSync(`${files}/absent-${fresh++}`, { throwIfNoEntry: false })
  },
  redLine: thenCrossARedLine,
  async upload(mebibytes) {
    const chunk = Buffer.from(body.repeat(64)).subarray(0, 65_536)
    const upload = http.request(url, { method: 'POST' })
    const chunks = Array.from({ length: mebibytes * 16 }, () => chunk)
    const [[response]] = await Promise.all([once(upload, 'response'), pipeline(Readable.from(chunks), upload)])
    await once(response.resume(), 'end')
  },
}

function heap() {
  globalThis.gc()
  return process.memoryUsage().heapUsed
}

/** Writing the journal, or exporting the spans, is inside the timed region. */
export async function measure({ work, calls, weigh }) {
  const heapBefore = weigh ? heap() : 0
  const rssBefore = process.memoryUsage.rss()
  let peak = rssBefore
  const weighing = weigh && setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 20)
  const started = performance.now()
  const before = process.cpuUsage()
  await works[work](calls)
  globalThis[Symbol.for('dsh-stakeout.probe')]?.flush()
  await globalThis.flushSpans?.()
  const { user, system } = process.cpuUsage(before)
  clearInterval(weighing)
  process.send({
    cpu: user + system,
    wall: (performance.now() - started) * 1000,
    heap: weigh ? heap() - heapBefore : 0,
    rss: peak - rssBefore,
    spans: globalThis.exportedSpans,
  })
}

export function apply() {
  process.on('message', measure).send('ready')
}
