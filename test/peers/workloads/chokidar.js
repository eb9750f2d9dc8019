import { once } from 'node:events'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { watch } from 'chokidar'

async function exercise(root, options) {
  fs.mkdirSync(`${root}/old`, { recursive: true })
  fs.writeFileSync(`${root}/old/file`, '')
  fs.writeFileSync(`${root}/skipped.tmp`, '')
  const watcher = watch('.', { cwd: root, ignored: path => path.endsWith('.tmp'), ...options })
  const seen = new Set()
  watcher.on('all', (event, path) => seen.add(`${event} ${path}`))
  await once(watcher, 'ready')
  const atStart = [...seen].sort()
  // A poller takes its first look some time after it is ready, so each change is nudged until it shows.
  async function until(event, change, nudge = change) {
    for (change(); !seen.has(event); nudge()) await sleep(150)
    return event
  }
  const touchRoot = () => fs.utimesSync(root, new Date(), new Date())
  const changes = [
    await until('change old/file', () => fs.appendFileSync(`${root}/old/file`, 'more')),
    await until('add fresh', () => fs.writeFileSync(`${root}/fresh`, ''), touchRoot),
    await until('add renamed', () => fs.renameSync(`${root}/fresh`, `${root}/renamed`), touchRoot),
    await until('unlinkDir old', () => fs.rmSync(`${root}/old`, { recursive: true }), touchRoot),
  ]
  await watcher.close()
  return { atStart, changes, skipped: [...seen].filter(event => event.endsWith('.tmp')) }
}

export async function run() {
  return { native: await exercise('native', {}), polled: await exercise('polled', { usePolling: true, interval: 20 }) }
}
