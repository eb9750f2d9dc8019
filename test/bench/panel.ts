// The panel over a million events, inside real `dsh web` and real Chromium.
import { setTimeout as sleep } from 'node:timers/promises'
import { flood } from '../panel/journal.ts'
import { closeBrowser, viewOf } from '../support/browser.ts'
import { openDsh, openPanel, send, Web } from '../support/web.ts'
import { median, printTable } from './measure.ts'
import { timed, typical } from './meter.ts'

const EVENTS = 1_000_000

/** Tells the longest that the host's event loop was held since it was last asked, its CPU time, and its memory. */
const GAUGE = `import { monitorEventLoopDelay } from 'node:perf_hooks'
  export const inject = ['webServer']
  export function apply(ctx) {
    const delay = monitorEventLoopDelay({ resolution: 1 })
    delay.enable()
    ctx.webServer.register({ kind: 'exact', path: '/gauge', handler(_request, response) {
      const { user, system } = process.threadCpuUsage()
      response.end(JSON.stringify({ held: delay.max / 1e6, cpu: (user + system) / 1e3, memory: process.memoryUsage.rss() / 1e6 }))
      delay.reset()
    } })
  }`

/** The gaps between frames while a list scrolls by `step` pixels in each. */
const framesWhileScrolling = (page, step) =>
  page.evaluate(`(async () => {
    const gaps = []
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 240; ) {
      document.querySelector('[role=listbox]').scrollBy(0, ${step})
      const now = await new Promise(requestAnimationFrame)
      gaps.push(now - last)
      last = now
    }
    return gaps
  })()`)

export async function benchPanel() {
  const dsh = await new Web().init()
  await dsh.add(dsh.bundle('gauge', GAUGE))
  flood(dsh.state, EVENTS)
  const host = await dsh.serve()
  const gauge = async () => JSON.parse((await send(`${host.url}/gauge`, { method: 'GET' })).body)
  const rows = []
  const note = (what, value, unit = 'ms') => rows.push([what, `${value.toFixed(0)} ${unit}`])
  try {
    // Until V8 has given back what the boot took, which would otherwise count in our favour.
    await sleep(30_000)
    await gauge()
    await sleep(3000)
    const idle = await gauge()
    const first = await timed(() => host.ask('overview'))
    const rest = await timed(async () => {
      while ((await host.ask('overview')).progress < 1) await sleep(100)
    })
    const busy = await gauge()
    note('First overview, with findings, from a cold thread', first)
    note('All events indexed', first + rest)
    note("Longest hold of DSH's event loop meanwhile", busy.held)
    note('The same with DSH idle', idle.held)
    note("CPU time of DSH's main thread meanwhile", busy.cpu - idle.cpu)
    note('Memory added to DSH', busy.memory - idle.memory, 'MB')
    const events = (filter, offset = 0) => host.ask('events', { filter, offset, limit: 200 })
    note('200 rows at any depth', await typical(round => events({}, round * 47_000)))
    note('A new search of all targets', await typical(round => events({ text: `file-${round}7` })))
    note('The activity chart', await typical(() => host.ask('activity')))

    const page = await openDsh(host.url)
    await openPanel(page)
    await (await viewOf(page, 'Timeline')).getByText('1,000,000 events').waitFor()
    const tools = await page.context().newCDPSession(page)
    await tools.send('Performance.enable', { timeDomain: 'threadTicks' })
    const pageCpu = async () =>
      (await tools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000
    for (const [how, step] of Object.entries({ scrolling: 30, 'dragging from end to end': 30_000 })) {
      const before = await pageCpu()
      const gaps = await framesWhileScrolling(page, step)
      note(`Time between frames while ${how}`, median(gaps))
      note(`The page's CPU time for a frame while ${how}`, ((await pageCpu()) - before) / gaps.length)
    }
  } finally {
    await closeBrowser()
    await host.stop()
  }
  printTable('The panel over a million events', ['What', 'Measured'], rows)
}
