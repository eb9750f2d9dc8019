// One real Chromium for a test file. It looks up no names, so it reaches nothing but loopback.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
]

let launched

function launch() {
  const candidates = process.env.PATH.split(delimiter).flatMap(dir => NAMES.map(name => join(dir, name)))
  const executablePath = process.env.CHROMIUM ?? candidates.find(path => existsSync(path))
  if (!executablePath) throw new Error('The panel tests need Chromium: put it on PATH, or set CHROMIUM to its path.')
  return chromium.launch({ executablePath, args: FLAGS })
}

/** A page in a profile of its own. `page.faults` gathers its uncaught errors. `options` are Playwright's for a context. */
export async function openPage(url, options = {}) {
  const browser = await (launched ??= launch())
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, locale: 'en-US', ...options })
  page.setDefaultTimeout(60_000)
  page.faults = []
  page.on('pageerror', error => page.faults.push(error.message))
  await page.goto(url)
  return page
}

export async function closeBrowser() {
  await (await launched)?.close()
  launched = undefined
}

/** Opens one of the panel's views by its name in the menu, and gives its region. */
export async function viewOf(page, name) {
  await page.getByRole('navigation', { name: 'Stakeout' }).getByRole('button', { name }).click()
  return page.getByRole('region', { name, exact: true }).first()
}
