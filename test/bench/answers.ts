// How long the model's tools and the panel's views take to answer.
import { setTimeout as sleep } from 'node:timers/promises'
import { closeBrowser, openPage, viewOf } from '../support/browser.ts'
import { servePanel } from '../support/web.ts'
import { median, printTable } from './measure.ts'
import { timed, typical } from './meter.ts'

const ROUNDS = 5

const TOOLS = [
  { name: 'stakeout_events', args: { limit: 0 }, label: 'a call that is refused at once' },
  { name: 'stakeout_summary' },
  { name: 'stakeout_summary', args: { scope: 'all' } },
  { name: 'stakeout_events' },
  { name: 'stakeout_events', args: { scope: 'all' } },
  { name: 'stakeout_events', args: { scope: 'all', plugin: 'plugin-1', kind: 'tamper' } },
]

/** From one request to the model to the next, in real DSH. */
export async function benchTools(title, dsh) {
  const { model } = await dsh.session(Array(ROUNDS).fill(TOOLS).flat())
  const gaps = model.requests.slice(1).map(({ at }, turn) => at - model.requests[turn].at)
  printTable(
    title,
    ['Tool call', 'ms'],
    TOOLS.map(({ name, args = {}, label = `${name} ${JSON.stringify(args)}` }, at) => [
      label,
      median(gaps.filter((_, turn) => turn % TOOLS.length === at)).toFixed(0),
    ]),
  )
}

const ROWS = { filter: {}, offset: 0, limit: 200 }
const REQUESTS = {
  badge: {},
  overview: {},
  activity: {},
  findings: { reviewed: false, offset: 0, limit: 20 },
  events: ROWS,
  decisions: ROWS,
  cassettes: {},
  report: { format: 'html' },
}
/** Each view, and what shows that it is drawn. */
const VIEWS = {
  Findings: 'article, .so-empty',
  Plugins: 'article, .so-empty',
  Timeline: '[role=option][aria-busy=false], .so-empty',
  'Tool calls': '[role=option][aria-busy=false], .so-empty',
  Cassettes: '.so-card, .so-empty',
  Report: '[role=radiogroup]',
  Overview: '.so-bars, section[aria-label=Activity] > p',
}

export async function benchViews(title, user) {
  const panel = await servePanel(user)
  const rows = []
  try {
    rows.push(['First overview', await timed(() => panel.ask('overview'))])
    while ((await panel.ask('overview')).progress < 1) await sleep(100)
    for (const [name, request] of Object.entries(REQUESTS))
      rows.push([`Request: ${name}`, await typical(() => panel.ask(name, request), ROUNDS)])
    const page = await openPage(panel.url)
    await page.getByRole('status').waitFor()
    for (const [name, drawn] of Object.entries(VIEWS))
      rows.push([`View: ${name}`, await timed(async () => (await viewOf(page, name)).locator(drawn).first().waitFor())])
  } finally {
    await closeBrowser()
    await panel.stop()
  }
  printTable(
    title,
    ['Panel', 'ms'],
    rows.map(([name, ms]) => [name, ms.toFixed(0)]),
  )
}
